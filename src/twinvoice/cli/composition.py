"""From the command line of `twinvoice run` to Hydra's configuration, and from that to points.

Hydra composes once. Each point's own values are then laid over the result, which is far quicker than composing
for each, and follows the rules of `tables`.
"""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import hydra

# Private, but Hydra has no public way to build the context that its launchers and sweepers need. pyproject.toml
# therefore holds Hydra at 1.3.
from hydra._internal.callbacks import Callbacks
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from twinvoice.cli.overrides import as_typed, literal, parse, split_word
from twinvoice.errors import TwinvoiceError
from twinvoice.locations import PROJECT
from twinvoice.params import apply_overrides, load_params
from twinvoice.schema import Section, inside, section, unknown
from twinvoice.studies.experiment import Point

CONF = PROJECT / "conf"
GROUPS = ("sweep", "launcher", "experiment")
_VERSION = "1.3"
_EXTRAS = {"submitit": "slurm", "optuna": "optuna"}  # by a word in the name of the plugin that each installs


@contextmanager
def in_one_line() -> Iterator[None]:
    """Hydra's complaints as our own."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        text = " ".join(" ".join(str(error or error.__cause__).split("\n\n")[0].splitlines()[:4]).split())
        for plugin, extra in _EXTRAS.items():
            if "Could not find 'hydra/" in text and plugin in text:
                text += f"; install twinvoice[{extra}]"
        raise TwinvoiceError(text or str(error.__cause__).splitlines()[0]) from error


def plain_section(node: DictConfig, *, resolve: bool = False) -> dict[str, object]:
    return dict(section(OmegaConf.to_container(node, resolve=resolve), "the configuration"))


@dataclass(frozen=True)
class Request:
    """What the user asked for."""

    words: tuple[str, ...]
    params_file: Path | None = None
    config_dir: Path | None = None

    def _options(self, group: str) -> dict[str, list[Path]]:
        """The files of a group, ours and the user's, by name."""
        options: dict[str, list[Path]] = {}
        for folder in dict.fromkeys([CONF, self.config_dir or CONF]):
            for file in sorted((folder / group).rglob("*.yaml")):
                options.setdefault(str(file.relative_to(folder / group).with_suffix("")), []).append(file)
        return options

    def _choice(self, group: str, name: str) -> str:
        options = self._options(group)
        if name not in options:
            raise unknown(group, name, options)
        if len(options[name]) > 1:  # Hydra would silently take ours
            raise TwinvoiceError(f"{options[name][1]}: twinvoice has its own {group}={name}, so rename this file")
        return f"{group}={name}" if group in GROUPS else f"+{group}={name}"

    def _for_hydra(self, word: str) -> str | None:
        """The word, if it chooses a file or sets a key of Hydra's own."""
        key, text = split_word(word)
        if key in ("hydra.sweep.dir", "hydra.run.dir"):
            return "hydra.sweep.dir=" + (text if text.startswith(("'", '"')) else literal(text))
        if key.startswith(("hydra.", "hydra/")):
            return word
        return self._choice(key, text) if self._options(key) else None

    @property
    def hydra_words(self) -> list[str]:
        words = [word for word in map(self._for_hydra, self.words) if word]
        if self.config_dir:
            if not self.config_dir.is_dir():
                raise TwinvoiceError(f"--config-dir {self.config_dir}: no such folder")
            words.append(f"hydra.searchpath={literal([f'file://{self.config_dir}'])}")
        return words

    @property
    def point_words(self) -> list[str]:
        return [word for word in self.words if not self._for_hydra(word)]

    def _store_params(self) -> Section:
        """conf/config.yaml takes these in."""
        params = load_params(file=self.params_file)
        ConfigStore.instance().store("params", dict(params), provider="params.yaml")
        return params

    def compose(self) -> "Composed":
        params = self._store_params()
        GlobalHydra.instance().clear()
        hydra.initialize_config_dir(str(CONF), version_base=_VERSION)
        config = hydra.compose("config", self.hydra_words, return_hydra_config=True)
        return Composed(self, config, tuple(params))

    def inspect(self, flags: Sequence[str]) -> None:
        """Let Hydra answer flags such as `--cfg job`. A key with several values shows them as typed."""
        self._store_params()
        words = self.hydra_words
        for axis in _axes(self.point_words):
            text = axis.get_value_string()
            words.append(f"++{axis.key_or_group}={literal(text) if axis.is_sweep_override() else text}")
        os.environ["HYDRA_FULL_ERROR"] = "1"  # raise, instead of printing and exiting
        sys.argv = ["twinvoice run", *words, *flags]
        hydra.main(str(CONF), "config", _VERSION)(_never_run)()


def _never_run(config: DictConfig) -> None:
    raise AssertionError("Hydra was only asked to describe its configuration")


def _axes(words: Sequence[str]) -> list[Override]:
    """One for each key: of several words for a key, the last counts."""
    texts = dict(map(split_word, words))
    return parse(f"{key}={as_typed(key, text)}" for key, text in texts.items())


def _flat(values: Section, where: str = "") -> Iterator[tuple[str, object]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, inside(where, key))
        else:
            yield inside(where, key), value


def _shown(override: Override) -> str:
    value = override.value()
    return value if isinstance(value, str) else override.get_value_element_as_str()


@dataclass(frozen=True)
class Composed:
    request: Request
    config: DictConfig
    sections: tuple[str, ...]  # the top-level keys of params.yaml; any other key is a short one

    @cached_property
    def context(self) -> HydraContext:
        return HydraContext(GlobalHydra.instance().config_loader(), Callbacks(self.config))

    @cached_property
    def _values(self) -> dict[str, object]:
        return plain_section(self.config)

    @cached_property
    def axes(self) -> list[Override]:
        """Those of the named sweep, then those of the command line."""
        named = self.config.hydra.sweeper.get("params") or OmegaConf.create()
        texts = {key: text if isinstance(text, str) else literal(text) for key, text in plain_section(named).items()}
        return _axes([*(f"{key}={text}" for key, text in texts.items()), *self.request.point_words])

    def _laid_over(self, values: Section) -> dict[str, object]:
        """The configuration with these values in it, and each short key under its whole name."""
        dotted = {key: value for key, value in values.items() if key.partition(".")[0] in self.sections}
        params = apply_overrides({key: self._values[key] for key in self.sections}, dotted)
        declared = dict(_flat({key: self._values[key] for key in self._values if key not in (*params, "hydra")}))
        return {**params, **declared, **{key: value for key, value in values.items() if key not in dotted}}

    def _in_context(self, values: Section, overrides: Sequence[Override], number: int) -> DictConfig:
        """What an interpolation sees."""
        context = OmegaConf.merge(OmegaConf.masked_copy(self.config, "hydra"))
        assert isinstance(context, DictConfig)
        OmegaConf.set_struct(context, False)
        context.merge_with(dict(values))
        OmegaConf.copy_cache(self.config, context)  # one `now` for the whole sweep
        naming = context.hydra.job.config.override_dirname
        named = (each for each in overrides if each.key_or_group not in naming.exclude_keys)
        pairs = sorted(each.key_or_group + naming.kv_sep + each.get_value_string() for each in named)
        context.hydra.job.num, context.hydra.job.override_dirname = number, naming.item_sep.join(pairs)
        HydraConfig.instance().set_config(context)
        return context

    def _place(self, key: str) -> str:
        """hydra.sweep.dir or hydra.sweep.subdir, as written."""
        return str(section(section(self._values["hydra"], "hydra")["sweep"], "hydra.sweep")[key])

    def folder(self) -> Path | None:
        """hydra.sweep.dir, if one was chosen. In it, a key with several values stands for all of them, as typed."""
        place = self._place("dir")
        if "${" in place:
            values = {
                axis.key_or_group: axis.get_value_string() if axis.is_sweep_override() else axis.value()
                for axis in self.axes
            }
            place = self._in_context(self._laid_over(values), self.axes, 0).hydra.sweep.dir
        return Path(str(place)).expanduser() if place else None

    def point(self, overrides: Sequence[Override], number: int, folder: Path) -> Point:
        values = self._laid_over({each.key_or_group: each.value() for each in overrides})
        subdir = str(number)
        if self._place("subdir") != "${hydra.job.num}" or "${" in repr(values):
            context = self._in_context(values, overrides, number)
            subdir = str(context.hydra.sweep.subdir)
            values = plain_section(OmegaConf.masked_copy(context, list(values)), resolve=True)
        params = {key: values.pop(key) for key in self.sections}
        system, claims = str(values.pop("system")), str(values.pop("claims") or "")
        left_alone = [key for key, value in values.items() if value is None and key in self._values]
        general_first = sorted(values, key=lambda key: "." in key)  # so that `mel.shrinkage` outranks `shrinkage`
        return Point(
            overrides={each.key_or_group: _shown(each) for each in overrides},
            system=system,
            short_keys={key: values[key] for key in general_first if key not in left_alone},
            params=params,
            params_file=str(self.request.params_file) if self.request.params_file else None,
            folder=folder / subdir,
            claims=claims,
        )
