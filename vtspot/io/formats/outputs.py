"""Writing a result in several formats, with no harm to inputs or to other outputs."""

from collections.abc import Collection, Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile

from vtspot.errors import InputError, UsageError
from vtspot.io.files import write_atomically
from vtspot.registry import WRITERS
from vtspot.structures import VideoResult

from .writer import Writer


def get_format_names() -> list[str]:
    WRITERS.import_from_location()
    return sorted(name for name, entry in WRITERS.module_dict.items() if issubclass(entry, Writer))


# Registered so that `VideoResult.save` finds it without importing from above its layer.
@WRITERS.register_module()
class Outputs:
    """A selection of formats, as names or as one comma-separated string."""

    def __init__(self, formats: Iterable[str]) -> None:
        names = formats.split(",") if isinstance(formats, str) else formats
        self.writers: dict[str, Writer] = {}
        for name in (name.strip().lower() for name in names):
            if name not in (known := get_format_names()):
                raise UsageError(f"unknown format {name!r}; choose from {', '.join(known)}")
            self.writers[name] = WRITERS.get(name)()
        for name in [name for writer in self.writers.values() for name in writer.includes]:
            self.writers.pop(name, None)

    def get_paths(self, directory: Path, stem: str, source: Path | str = "") -> list[Path]:
        return [directory / name for name in self._get_names(stem, source)]

    def check(
        self,
        directory: Path,
        stem: str,
        inputs: Collection[Path | str] = (),
        source: Path | str = "",
    ) -> None:
        """Refuse now what would otherwise fail, or destroy an input, after the long work."""
        try:
            directory.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=directory).close()
            names = [name for name in self._get_names(stem, source) if (directory / name).exists()]
        except OSError as error:
            cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise InputError(
                directory, f"cannot be used as the output directory: {cause}"
            ) from error
        input_paths = [Path(path).resolve() for path in (*inputs, source) if path]
        input_paths = [path for path in input_paths if path.exists()]
        for name in names:
            target = directory / name
            if target.is_dir() and not name.endswith("/"):
                raise InputError(target, "a directory has this output's name")
            if any(target.samefile(p) for path in input_paths for p in (path, *path.parents)):
                raise InputError(
                    target, "an output would replace this input; use another directory"
                )

    def save(self, result: VideoResult, directory: Path, stem: str) -> list[Path]:
        """Write every format. A failure is raised after the other formats are written."""
        source = result.source.path
        self.check(directory, stem, source=source)
        failures = []
        for writer in self.writers.values():
            targets = [directory / name for name in _get_writer_names(writer, stem, source)]
            try:
                with ExitStack() as stack:
                    partials = [stack.enter_context(write_atomically(target)) for target in targets]
                    writer.write_outputs(result, partials, targets)
                    for partial, target in zip(partials, targets):
                        self._before_replace(partial, target)
            except InputError as error:
                failures.append(error)
        if failures:
            raise failures[0]
        return self.get_paths(directory, stem, source)

    def _before_replace(self, partial: Path, target: Path) -> None:
        """A hook that runs when `partial` is complete and about to become `target`."""

    def _get_names(self, stem: str, source: Path | str) -> list[str]:
        writers = self.writers.values()
        return [name for writer in writers for name in _get_writer_names(writer, stem, source)]


def _get_writer_names(writer: Writer, stem: str, source: Path | str) -> list[str]:
    return [template.format(stem=stem) for template in writer.get_name_templates(Path(source))]
