"""mpviewer demo"""

from argparse import Namespace

from mpviewer.cli.view import open_window
from mpviewer.errors import InputError


def run(args: Namespace) -> int:
    if not args.write:
        return open_window(args, demo=True)
    from mpviewer.training.scenes import write_demo

    if args.write.suffix.lower() != ".map":
        raise InputError("the name of a map must end in .map", args.write)
    scene = write_demo(args.write, args.model)
    print(f"{args.write}: a simulated filter with {len(scene.materials)} particles. It is not a measurement.")
    return 0
