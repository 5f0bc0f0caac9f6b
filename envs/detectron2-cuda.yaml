# For the rule detect_regions on a GPU. It holds the packages of detectron2.yaml, and admits no CPU build.
# `nodefaults` is left out: conda 26.7 asks for it as if it were a channel.
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.13
  - detectron2 0.6 cuda*
  - pytorch >=2.6 cuda*
  - torchvision >=0.21 cuda*
  # CUDA 13 cannot compile for a V100 or older, and needs a newer driver.
  - cuda-version>=12,<13
  # What kgcap's regions stage imports.
  - h5py>=3.11
  - numpy>=2
  - pillow>=10
  - pydantic>=2.8
  - safetensors>=0.4
  - tqdm>=4.66
