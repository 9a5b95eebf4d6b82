from twinvoice.cli.main import main

raise SystemExit(main())
