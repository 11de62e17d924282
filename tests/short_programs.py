"""Programs in a short form, for tests to compare."""

import re

from nscl_nl.parsers.language import program as p


def short(program):
    """`<dog>` for the set of dogs, and no `Depicts`."""

    def bare(node):
        return bare(node.truth) if isinstance(node, p.Depicts) else node.with_children(bare)

    return re.sub(r'Filter\(Scene\(\), "([^"]*)"\)', r"<\1>", str(bare(program))).replace('"', "'")
