#!/usr/bin/env python3
"""Writes an SBML model as an episim model, or says what in it cannot be carried over."""

import argparse
import math
import sys
from pathlib import Path

try:
    from sbml_import.document import RefusedError, read_model
    from sbml_import.model import Options, translate
except ModuleNotFoundError as missing:
    sys.exit(f"import_sbml: error: {missing}\n  hint: pip install python-libsbml")


def positive(text: str) -> float:
    value = float(text)
    if not 0 < value < math.inf:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number")
    return value


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="example: import_sbml.py sidarthe.xml --end 350 --population 6e7 -o sidarthe.yaml",
    )
    parser.add_argument("sbml", type=Path, help="the SBML file")
    parser.add_argument("-o", "--output", type=Path, help="a new file (default: standard output)")
    parser.add_argument("--end", type=positive, default=100, help="the end time (default: 100)")
    parser.add_argument("--step", type=positive, default=1, help="between outputs (default: 1)")
    parser.add_argument(
        "--population",
        type=positive,
        help="individuals in one unit of amount, for a model whose states are fractions",
    )
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    options = Options(arguments.sbml.name, arguments.end, arguments.step, arguments.population)
    try:
        text = translate(read_model(arguments.sbml), options).encode(errors="replace")
    except RefusedError as refused:
        for reason in refused.args:
            print(f"{arguments.sbml}: error: {reason}", file=sys.stderr)
        return 2
    if arguments.output is None:
        sys.stdout.buffer.write(text)
        return 0
    try:
        # An earlier import may have been edited since, so nothing is overwritten.
        with arguments.output.open("xb") as file:
            file.write(text)
    except OSError as failure:
        print(f"{arguments.output}: error: cannot write: {failure.strerror}", file=sys.stderr)
        return 3
    return 0


if __name__ == "__main__":
    sys.exit(main())
