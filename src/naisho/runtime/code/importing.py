"""Importing a plan's code from memory, so that what runs is what the digest covers.

Its modules and its protobuf types live under a prefix made of the digest. Two versions of one protocol can then be
in one process, as in a notebook, and neither hides an installed module from anyone else.
"""

import builtins
import linecache
import sys
import traceback
from base64 import b64decode
from collections.abc import Iterable, Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorSet
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

from naisho.errors import InputError
from naisho.runtime.code.gathering import installed_digest, module_name
from naisho.runtime.plan import Code

_loaded: dict[str, Any] = {}
_imported: dict[str, str] = {}


def load(code: Code) -> Any:
    """Run the code, which the caller must trust, and return the attribute that it names."""
    if code.digest in _loaded:
        return _loaded[code.digest]
    if code.installed and installed_digest(code.module) != code.installed:
        raise InputError(f"the package of {code.module} that is installed here is not the one that this run names")
    # Python imports an installed module only once.
    if code.installed and _imported.setdefault(code.module, code.installed) != code.installed:
        raise InputError(f"the package of {code.module} has changed since it was imported; start Python again")
    importer = _Importer(code)
    sys.meta_path.insert(0, importer)
    try:
        module = import_module(code.module if code.installed else f"{importer.prefix}.{code.module}")
        return _loaded.setdefault(code.digest, getattr(module, code.attribute))
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith(importer.prefix)]
        where = f"{frames[-1].filename}, line {frames[-1].lineno}: " if frames else ""
        cause = f"{where}{type(error).__name__}: {error}".replace(importer.prefix + "/", "")
        raise InputError(f"{code.module} cannot be loaded: {cause.replace(importer.prefix + '.', '')}") from error


class _Importer(MetaPathFinder, Loader):
    def __init__(self, code: Code) -> None:
        self.prefix, self._code = f"code_{code.digest[:16]}", code
        self._files = {f"{self.prefix}.{module_name(file)}": file for file in code.sources}
        self._packages = {self.prefix} | {
            ".".join([self.prefix, *file.split("/")[:depth]])
            for file in code.sources
            for depth in range(1, file.count("/") + 1)
        }
        self._protos = {file.name: file for file in FileDescriptorSet.FromString(b64decode(code.descriptors)).file}

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        known = fullname in self._files or fullname in self._packages
        return ModuleSpec(fullname, self, is_package=fullname in self._packages) if known else None

    def exec_module(self, module: ModuleType) -> None:
        file = self._files.get(module.__name__, "")
        if file.endswith(".proto"):
            vars(module).update(self._messages(file))
        elif file:
            text, shown = self._code.sources[file], f"{self.prefix}/{file}"
            linecache.cache[shown] = (len(text), None, text.splitlines(keepends=True), shown)
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
            exec(compile(text, shown, "exec", dont_inherit=True), vars(module))

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> ModuleType:
        top = f"{self.prefix}.{name.partition('.')[0]}"
        if level or not self.find_spec(top, None):
            return __import__(name, globals, locals, fromlist, level)
        module = __import__(f"{self.prefix}.{name}", fromlist=fromlist)
        return module if fromlist else sys.modules[top]

    def _messages(self, name: str) -> dict[str, Any]:
        """What protoc's Python module for that file would hold."""
        file = type(self._protos[name])()
        file.CopyFrom(self._protos[name])
        for at, other in enumerate(file.dependency):
            import_module(f"{self.prefix}." * (other in self._protos) + module_name(other))
            file.dependency[at] = f"{self.prefix}/" * (other in self._protos) + other
        file.name, file.package = f"{self.prefix}/{name}", f"{self.prefix}.{file.package}".rstrip(".")
        file.ClearField("service")
        self._rename(file.message_type)
        added = descriptor_pool.Default().AddSerializedFile(file.SerializeToString())
        return {
            "DESCRIPTOR": added,
            **{name: message_factory.GetMessageClass(kind) for name, kind in added.message_types_by_name.items()},
            **{name: EnumTypeWrapper(kind) for name, kind in added.enum_types_by_name.items()},
            **{value.name: value.number for kind in added.enum_types_by_name.values() for value in kind.values},
        }

    def _rename(self, messages: Iterable[DescriptorProto]) -> None:
        for message in messages:
            self._rename(message.nested_type)
            for field in message.field:
                if field.type_name and not field.type_name.startswith((".naisho.v1.", ".google.protobuf.")):
                    field.type_name = f".{self.prefix}{field.type_name}"
