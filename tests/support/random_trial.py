"""Asking about a random run in every way. Each command is printed, so that a failure shows it."""

import shlex

from support import tools


class Asker:
    def __init__(self, rng, paths):
        self.rng, self.paths = rng, paths

    def setting(self):
        env = {"PFW_INFLATE": self.rng.choice(tools.INFLATERS)}
        return {"env": env | {"PFW_PARSER": self.rng.choice(tools.PARSERS)}}

    def build(self, chunk_size):
        tools.index("build", "--chunk-size", chunk_size, *self.paths, **self.setting())

    def grow(self, shares):
        """Yields with the run as it stood at each moment, with each file cut at any byte."""
        files = [file for path in self.paths for file in [path, *sorted(path.rglob("*.pfw*"))]]
        whole = {file: file.read_bytes() for file in files if file.is_file()}
        for share in shares:
            for path, data in whole.items():
                with path.open("r+b") as file:
                    file.write(data[: int(share * len(data))])
                    file.truncate()
            yield

    def ask(self, *words):
        """The indexed answer, which is that of --no-index byte for byte."""
        printed = []
        for way in ([], ["--no-index"]):
            arguments = [*words, "-j", self.rng.choice("1238"), *way, *self.paths]
            setting = self.setting()
            print(setting["env"], shlex.join(tools.command("pfw-query", *arguments)))
            printed.append(tools.query(*arguments, **setting).stdout)
        assert printed[0] == printed[1]
        return printed[0]

    def rows(self, *words):
        return tools.json_lines(self.ask("--format=json", *words))
