#!/usr/bin/env bash
# Compile every NPU graph with Intel's real compiler, without an NPU. Only OpenVINO's Windows wheel
# holds that compiler, so it runs under Wine. Needs wine, micromamba, wbedge and 1.5 GB in $1.
set -euo pipefail
script=$(realpath "$(dirname "$0")/compile_for_npu.py")
mkdir -p "$1" && cd "$1"

if [ ! -d win/Lib/site-packages/openvino ]; then
    micromamba create --yes --quiet --prefix "$PWD/win" --platform win-64 -c conda-forge python=3.11
    python -m pip install --quiet --target win/Lib/site-packages --platform win_amd64 \
        --python-version 3.11 --only-binary :all: --no-deps openvino==2026.5.1 numpy==1.26.4
fi
for precision in fp32 fp16 int8; do
    wbedge export --target npu --precision $precision -o guided-$precision
    wbedge export --target npu --precision $precision --mode direct --size 640x360 -o direct-$precision
done
settings=$(python -c 'import json; from wbedge.targets.openvino_engine import compile_settings
print(json.dumps(compile_settings("NPU", threads=1)))')
echo "$settings" >settings.json
# Under Wine, Python starts only if its output is a pipe.
WINEPREFIX=$PWD/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' \
    wine win/python.exe "$script" settings.json {guided,direct}-*/model.onnx </dev/null 2>&1 | cat
