# A config file. With Helm, put the list under `config`.
commitments:
  - { name: base, kind: SavingsPlan, dollarsPerHour: 0.5, discountPercent: 28, family: m6i }
