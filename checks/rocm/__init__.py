"""AMD GPUs. torch calls them `cuda`; `torch.version.hip` tells them apart."""
