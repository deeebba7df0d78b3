"""How large a model or plan file may be. Each limit is far above real use."""

MAX_FILE_BYTES = 32 * 2**20
MAX_NESTING = 50  # of brackets or indentation; tasks refer to each other by name, to any depth
MAX_VALUES = 4_000_000  # words, numbers and lists, with every YAML alias counted in full
MAX_NODES = 100_000
