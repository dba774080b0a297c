"""Finding the files of a user's protocol, without running any of them."""

import ast
import re
import subprocess
import sys
import tempfile
from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from importlib import import_module
from importlib.util import decode_source, find_spec, resolve_name
from pathlib import Path
from pkgutil import iter_modules

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from pydantic import ValidationError

from naisho import v1
from naisho.errors import InputError
from naisho.runtime.plan import Code

MAX_BYTES = 1 << 20
DEFAULT_ATTRIBUTE = "PROTOCOL"


def gather(name: str, folder: Path) -> Code:
    """The code of "file.py", "package" or "module", any of which may end in ":attribute".

    What is found from `folder` is carried whole. Any other module is an installed one, and only its digest is.
    """
    target, attribute = name.partition(":")[0], name.partition(":")[2] or DEFAULT_ATTRIBUTE
    places = [target] if target.endswith(".py") else [f"{target}/__init__.py", *_files_of(target)]
    path = next((folder / place for place in places if (folder / place).is_file()), None)
    try:
        if path is None and (target.endswith(".py") or "/" in target):
            raise InputError(f'the protocol "{name}" is not there: no {folder / places[0]}')
        if path is None:
            return Code(module=target, attribute=attribute, installed=installed_digest(target))
        path = path.resolve()
        root = next(parent for parent in path.parents if not (parent / "__init__.py").exists())
        module = module_name(path.relative_to(root).as_posix())
        sources = _sources(root, module)
        return Code(module=module, attribute=attribute, sources=sources, descriptors=_compiled(sources))
    except ValidationError as error:
        raise InputError(f'protocol "{name}": "{error.errors()[0]["input"]}" is not a name for Python') from None


def module_name(file: str) -> str:
    return re.sub(r"\.proto$", "_pb2", file).removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def installed_digest(module: str) -> str:
    """Of every Python file in the top-level package of that module."""
    top = module.partition(".")[0]
    spec = find_spec(top) if top.isidentifier() and top != "__main__" else None
    if spec is None or not (spec.has_location or spec.submodule_search_locations):
        raise InputError(f'the protocol\'s module "{module}" cannot be loaded: it is not installed')
    folders = map(Path, spec.submodule_search_locations or ())
    found = {str(path.relative_to(folder)): path for folder in folders for path in folder.rglob("*.py")}
    paths = sorted(found.items()) or [(top, Path(str(spec.origin)))]
    return sha256("".join(f"{sha256(p.read_bytes()).hexdigest()} {name}\n" for name, p in paths).encode()).hexdigest()


def _files_of(module: str) -> list[str]:
    stem = module.replace(".", "/")
    return [
        *([stem.removesuffix("_pb2") + ".proto"] if stem.endswith("_pb2") else []),
        f"{stem}/__init__.py",
        f"{stem}.py",
    ]


def _sources(root: Path, module: str) -> dict[str, str]:
    """The module and what it imports from under `root`. No other file there is read, let alone sent."""
    sources: dict[str, str] = {}
    wanted, size = [module], 0
    while wanted:
        name = wanted.pop()
        wanted += [name.rpartition(".")[0]] if "." in name else []
        file = next((file for file in _files_of(name) if (root / file).is_file()), None)
        if file is None or file in sources or name.partition(".")[0] == "naisho":
            continue
        if (size := size + (root / file).stat().st_size) > MAX_BYTES:
            raise InputError(f"{module} and what it imports from {root} exceed {MAX_BYTES >> 20} MiB; install them")
        try:
            sources[file] = decode_source((root / file).read_bytes())
            wanted += _imports(file, sources[file])
        except (SyntaxError, ValueError, ImportError) as error:
            raise InputError(f"{root / file}: {error}") from None
    if not sources:
        raise InputError(f'a protocol\'s file in {root} needs another name than "{module}"')
    return dict(sorted(sources.items()))


def _imports(file: str, text: str) -> Iterator[str]:
    if file.endswith(".proto"):
        yield from map(module_name, re.findall(r'\bimport\s+(?:public\s+)?"([\w/]+\.proto)"', text))
        return
    for node in ast.walk(ast.parse(text, file)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), ".".join(file.split("/")[:-1]))
            yield from (f"{origin}.{alias.name}" for alias in node.names)


def _compiled(sources: dict[str, str]) -> str:
    protos = [file for file in sources if file.endswith(".proto")]
    if not protos:
        return ""
    ours = [import_module(f"{v1.__name__}.{found.name}").DESCRIPTOR for found in iter_modules(v1.__path__)]
    known = FileDescriptorSet(file=[FileDescriptorProto.FromString(file.serialized_pb) for file in ours])
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "known").write_bytes(known.SerializeToString())
        for file in protos:
            (scratch / file).parent.mkdir(parents=True, exist_ok=True)
            (scratch / file).write_text(sources[file], "utf-8")
        # In another process, since protoc writes its errors straight to the terminal.
        command = [sys.executable, "-P", "-m", "grpc_tools.protoc", "-I.", "--descriptor_set_in=known", "-ocompiled"]
        finished = subprocess.run([*command, *protos], cwd=scratch, capture_output=True, text=True)
        if finished.returncode:
            raise InputError(
                next((line for line in finished.stderr.splitlines() if "warning:" not in line), "protoc failed")
            )
        return b64encode((scratch / "compiled").read_bytes()).decode()
