"""A folder for each kind of model: its exports, pictures, report and command.

`leanfit.core.registry` lists them, and says what each module must define.
"""
