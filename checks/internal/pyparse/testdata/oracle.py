"""For each source on standard input, after a line with its size, print a line:
"ok", or why it does not compile."""

import sys
import warnings


def main() -> None:
    warnings.simplefilter("ignore")
    while size := sys.stdin.buffer.readline():
        source = sys.stdin.buffer.read(int(size))
        try:
            compile(source, "module", "exec", dont_inherit=True)
            answer = "ok"
        except Exception as error:  # noqa: BLE001
            answer = ascii(str(error))
        print(answer, flush=True)


main()
