"""infra/template.yaml as data."""

import yaml

from harness.workspace import PROJECT


class Loader(yaml.SafeLoader):
    """Reads each short-form function, such as `!Ref Table`, as `{"Ref": "Table"}`."""


def _function(loader, name, node):
    is_scalar = isinstance(node, yaml.ScalarNode)
    return {name: loader.construct_scalar(node) if is_scalar else loader.construct_sequence(node, deep=True)}


Loader.add_multi_constructor("!", _function)
TEMPLATE = yaml.load((PROJECT / "infra/template.yaml").read_text(), Loader)


def resources(kind):
    """The properties of each resource of one type, by its name."""
    return {name: it["Properties"] for name, it in TEMPLATE["Resources"].items() if it["Type"] == kind}
