# The caption of each figure, under the heading where the page shows it. One that is not listed goes by its title.
Summary:
  at_a_glance: >-
    The share of test segments whose speaker is named rightly: ours, with 95% intervals, and as published. The speech
    differs, so compare the order of the systems more than the figures themselves.
The papers' figures, drawn again:
  paper1_fig2: >-
    After paper 1's Fig. 2, on made-up points that a line can separate. A Twin SVM lays a plane through each class,
    where an SVM lays one between them.
  paper1_fig3: After paper 1's Fig. 3. The same two classifiers with a kernel, on made-up points that no line separates.
  paper1_fig4: After paper 1's Fig. 4, on made-up points. Each of several classes has a plane, and the nearest one wins.
  paper1_fig5: >-
    After paper 1's Fig. 5. The share of segments identified as the test grows by more speakers and their segments, with
    95% intervals.
  paper2_fig2: >-
    After paper 2's Fig. 2. False acceptances (FAR) and false rejections (FRR) of each system: ours, with 95% intervals,
    and the published ones, which are on other speech.
Our further figures:
  against_published: Every rate in the papers' tables, beside ours with its 95% interval. The speech differs.
  conditions: >-
    Every system's identification rate and equal error rate (EER), with 95% intervals, on matched speech and, where the
    corpus has it, on speech from another recording (cross-chapter).
  det: >-
    Detection error trade-off (DET) curves: the false rejections against the false acceptances as the threshold moves.
    A curve nearer the lower left corner is better.
  confusion: Whom each speaker's matched test segments were taken for. Whatever lies off the diagonal is an error.
  training_and_width: >-
    Identification by paper 1's systems against the amount of training speech and, for those that have one, the width
    of the kernel, with 95% intervals.
  sweep: >-
    Identification for each kernel and penalty C, cross-validated on training speech. The rate on the test is in
    brackets, and chose nothing.
