# A step for a job on a runner that has the device, torch and profdoctor.
- name: Check that the profiler records the device
  shell: bash
  env:
    DEVICE: xpu
  run: profdoctor check --device "$DEVICE:all" --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
