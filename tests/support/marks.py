"""Marks that several test files share."""

import os

import pytest
import torch

on_cpu = pytest.mark.skipif(torch.cuda.is_available(), reason="weights repeat exactly only on a CPU")
long = pytest.mark.skipif(
    not os.environ.get("KGCAP_LONG_TESTS"), reason="slow: run `make test-long`, or set KGCAP_LONG_TESTS=1"
)
