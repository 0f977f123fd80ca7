# The ids are those of the two JavaScript plugins, so that a profile's overrides of them keep working.
- insert:
    - id: dsh-safety
      name: dsh-handrail
    - id: change-budget
      name: dsh-handrail
