"""A solver as bytes that another process can run, and that change whenever the solver does.

Functions, classes and modules of the user's own go by value, with the present values of the globals that they use. Those
of installed libraries go by name, so their versions are noted. What a function imports as it runs is read from its code.
"""

import dis
import inspect
import io
import re
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata, util
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle


class Frozen(NamedTuple):
    pickle: bytes
    # The user's own functions in it, for people to read.
    text: str
    # The user's own modules that it imports as it runs.
    files: list[Path]


@cache
def _library_folders() -> list[Path]:
    names = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    return [Path(name).resolve() for name in [*names, *site.getsitepackages(), site.getusersitepackages()]]


@cache
def _distributions() -> Any:
    return metadata.packages_distributions()


def _is_the_users(file: str | None) -> bool:
    if file is None or not Path(file).is_file():
        return False
    path = Path(file).resolve()
    if {"site-packages", "dist-packages"} & set(path.parts):
        return False
    return not any(path.is_relative_to(folder) for folder in [*_library_folders(), Path(__file__).resolve().parent])


def _imports(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME" and step.argval)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _imports(constant)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.by_value: list[ModuleType] = []
        self.packages: set[str] = set()
        self.files: set[Path] = set()
        self.texts: dict[str, None] = {}
        self._imported: set[str] = set()

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):
            # A notebook names each cell by its process, and a restart must not look like a change.
            name = Path(thing.co_filename).name if Path(thing.co_filename).is_file() else "<cell>"
            return self.dispatch_table[CodeType](thing.replace(co_filename=name))
        if isinstance(thing, ModuleType):
            self._meet(thing)
        elif callable(thing):
            module = sys.modules.get(str(getattr(thing, "__module__", None)))
            is_own = module is None or self._meet(module) or module.__name__ == "__main__"
            if is_own and isinstance(thing, FunctionType):
                self._follow(thing.__code__)
                with suppress(OSError):
                    self.texts[f"# {thing.__qualname__}\n{inspect.getsource(thing.__code__)}"] = None
        reduced = super().reducer_override(thing)
        if isinstance(thing, type) and isinstance(reduced, tuple):
            # Nor must the random mark that cloudpickle gives a class.
            arguments = (None if isinstance(it, str) and re.fullmatch("[0-9a-f]{32}", it) else it for it in reduced[1])
            return (reduced[0], tuple(arguments), *reduced[2:])
        return reduced

    def _meet(self, module: ModuleType) -> bool:
        """Gives whether the module goes by value."""
        file = getattr(module, "__file__", None)
        self.packages.add(module.__name__.partition(".")[0])
        if module.__name__ == "__main__" or not _is_the_users(file):
            return False
        if not str(file).endswith(".py"):
            self.files.add(Path(str(file)))
            return False
        if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            self.by_value.append(module)
        return True

    def _follow(self, code: CodeType) -> None:
        for package in {name.partition(".")[0] for name in _imports(code)} - self._imported:
            self._imported.add(package)
            self.packages.add(package)
            spec = None if package == "__main__" else util.find_spec(package)
            if spec is None or not _is_the_users(spec.origin):
                continue
            origin = Path(str(spec.origin))
            endings = (".py", ".so", ".pyd")
            in_package = (path for path in origin.parent.rglob("*") if path.suffix in endings)
            for file in in_package if spec.submodule_search_locations else [origin]:
                self.files.add(file)
                if file.suffix == ".py":
                    self._follow(compile(file.read_bytes(), file, "exec"))


def freeze(name: str, solver: Any) -> Frozen:
    file = io.BytesIO()
    pickler = _Pickler(file)
    try:
        pickler.dump(solver)
    except Exception as cause:
        raise TypeError(
            f"the solver `{name}` cannot be sent to a job's process: {cause}. "
            "Let it open its files, connections and locks itself, as it runs"
        ) from cause
    finally:
        for module in pickler.by_value:
            cloudpickle.unregister_pickle_by_value(module)
    used = sorted({each for package in pickler.packages for each in _distributions().get(package, [])})
    # Unpickling stops at the pickle's end. What follows is there for the store, whose key is the file's digest.
    file.write("\n".join(["", sys.version, *(f"{each} {metadata.version(each)}" for each in used)]).encode())
    return Frozen(file.getvalue(), "\n".join(pickler.texts), sorted(pickler.files))
