import argparse
import shutil
from pathlib import Path

HERE = Path(__file__).parent

parser = argparse.ArgumentParser("python -m eairl.examples", description="Copy an example into a new folder here.")
parser.add_argument("name", choices=sorted(path.name for path in HERE.glob("[a-z]*") if path.is_dir()))
name = parser.parse_args().name
try:
    shutil.copytree(HERE / name, name, ignore=shutil.ignore_patterns("__pycache__"), copy_function=shutil.copyfile)
except OSError as error:
    parser.exit(2, f"Error: Cannot make the folder {name}: {error.strerror or error}. Mend that and run again.\n")
print(f"Wrote {name}")
