# Lets lit run a directory of tests with a directory of tools, outside an LLVM build.
import os
import re
import subprocess

import lit.formats

tools = lit_config.params["bin"]
config.name = "tests"
config.suffixes = [".ll", ".mir"]
config.test_format = lit.formats.ShTest(False)
config.test_source_root = lit_config.params["tests"]
config.test_exec_root = os.path.dirname(__file__)
config.environment["PATH"] = tools + os.pathsep + os.defpath

about = subprocess.check_output([os.path.join(tools, "llc"), "--version"], text=True)
features = config.available_features
features |= {"system-linux", "shell", "object-emission"}
if "with assertions" in about:
    features.add("asserts")
for triple in re.findall(r"Default target: (\S+)", about):
    features |= {"default_triple", "target=" + triple}
for target in re.findall(r"^ +(\w+) +- ", about, re.MULTILINE):
    features.add({"amdgcn": "amdgpu"}.get(target, target) + "-registered-target")
