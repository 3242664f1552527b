"""What the command says beside its results."""

import sys


def tell(kind: str, message: object) -> None:
    print(f"{kind}: {message}", file=sys.stderr)
