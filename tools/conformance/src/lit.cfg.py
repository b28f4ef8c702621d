# Lets lit run a directory of tests with a directory of tools, outside an LLVM build.
import os
import re
import subprocess

import lit.formats
import lit.llvm

tools = lit_config.params["bin"]
config.name = "tests"
config.suffixes = [".ll", ".mir", ".s", ".test", ".txt", ".yaml", ".c"]
config.excludes = ["Inputs"]
config.test_format = lit.formats.ShTest()
config.test_source_root = lit_config.params["tests"]
config.test_exec_root = os.path.dirname(__file__)
config.environment["PATH"] = tools + os.pathsep + os.defpath

about = subprocess.check_output([os.path.join(tools, "llc"), "--version"], text=True)
config.llvm_tools_dir = tools
config.host_triple = config.target_triple = re.search(r"Default target: (\S+)", about)[1]
lit.llvm.initialize(lit_config, config)
lit.llvm.llvm_config.use_default_substitutions()

features = config.available_features
features |= {"default_triple", "object-emission"}
if "with assertions" in about:
    features.add("asserts")

architectures = re.findall(r"^ +([\w-]+) +- ", about, re.MULTILINE)
config.targets = {{"amdgcn": "amdgpu", "x86-64": "x86"}.get(name, name).upper() for name in architectures}
config.targets_to_build = " ".join(config.targets)
features |= {target.lower() + "-registered-target" for target in config.targets}
config.substitutions.append(("%split-file", "split-file"))
