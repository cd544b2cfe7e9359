# An item for the `body` of a GitHub issue form. Read an answer with:
#   gh issue view NUMBER | profdoctor explain -
- type: textarea
  id: profdoctor
  attributes:
    label: Profiler report
    description: |
      In the environment where profiling fails, run `profdoctor check --format markdown` and
      paste all that it prints. User and host names, addresses and tokens are taken out.
  validations:
    required: true
