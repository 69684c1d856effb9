"""Reading and editing an output folder."""

import json

from nttgen.generator.manifest import MANIFEST, read_manifest


def sources(folder, suffix=""):
    return [folder / name for name in read_manifest(folder).sources if name.endswith(suffix)]


def edit_manifest(folder, change):
    """`change` alters the JSON in place. Gives the folder."""
    manifest = json.loads((folder / MANIFEST).read_text())
    change(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest))
    return folder
