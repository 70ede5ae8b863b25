"""How large a file may be. The limits sit above real use and bound the memory that one upload takes."""

MAX_BYTES = 200_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 30_000_000
MAX_UNPACKED_BYTES = 300_000_000
MAX_WORKBOOK_MEMORY = 1_500_000_000
MAX_WORKBOOK_SECONDS = 120
