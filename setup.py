import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
[VERSION] = re.findall(r'__version__ = "(.+)"', (HERE / "bist" / "__init__.py").read_text("utf-8"))
TEXT, CLUSTER = ["spacy>=3.7,<4"], ["distributed>=2024.8"]
ONNX, SERVER = ["onnxruntime>=1.20"], ["starlette>=0.40", "uvicorn>=0.30"]
TESTING = ["hypothesis", "playwright", "psutil", "pytest", "pytest-xdist", "udapi", "udtools"]

setup(
    name="bist-parser",
    version=VERSION,
    description="The BiLSTM dependency parsers of Kiperwasser and Goldberg (2016), in DyNet",
    long_description=(HERE / "README.md").read_text("utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0 AND CC-BY-SA-4.0",  # the code, and the packaged models
    packages=find_packages(include=["bist", "bist.*", "barchybrid", "bmstparser"]),
    # An editable install then adds a path, which a clone named "bist" cannot shadow from above.
    package_dir={"": "."},
    package_data={"bist": ["py.typed", "models/*", "viz/*.css", "*/*.js"]},
    python_requires=">=3.10,<3.15",
    install_requires=["dynet38>=2.2,<3", "numpy>=1.24", "tqdm>=4.60"],
    extras_require={
        "text": TEXT,
        "cluster": CLUSTER,
        "onnx": ONNX,
        "server": SERVER,
        "contextual": ["torch>=2.13", "transformers>=5,<6"],
        "test": [*TEXT, *CLUSTER, *ONNX, *SERVER, *TESTING],
        "lint": [*SERVER, "mypy~=2.5", "ruff~=0.17.8"],
    },
    entry_points={"spacy_factories": ["bist = bist.parsing.spacy_component:make_component"]},
)
