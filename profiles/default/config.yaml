# Snakemake applies this file by itself, on top of any --profile.
# kgcap's rules go by their own records, so the triggers count only for rules that you add.
# The trigger `code` is left out, since it goes by a script's modification time.
rerun-triggers: [mtime, params, input, software-env]
# What a killed job left behind is redone without asking.
rerun-incomplete: true
