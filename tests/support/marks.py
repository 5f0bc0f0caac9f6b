"""Marks that several test files share."""

import pytest
import torch

on_cpu = pytest.mark.skipif(torch.cuda.is_available(), reason="weights repeat exactly only on a CPU")
