"""Huawei Ascend: torch_npu, CANN and its msprof, and the driver."""
