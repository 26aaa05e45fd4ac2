"""Prints the costs side by side, and then the worst of them."""

from dataclasses import dataclass

from .meter import Cost

ROW = "{:<58}" + "{:>10}" * 6 + "{:>8}{:>5}{:>11}{:>8}"
WORST = 10
NOISE_SECONDS = 0.002  # Less cpu time than this says little about growth.


@dataclass
class Row:
    name: str
    usual: Cost
    large: Cost
    own_client: bool = False  # Then the client's cpu time is Muster's too.
    peers: tuple[Cost, Cost] | None = None  # Muster's and stock's, at one scale.

    def cpu(self, cost: Cost) -> float:
        return cost.server + (cost.client if self.own_client else 0)

    @property
    def growth(self) -> float:
        return self.cpu(self.large) / self.cpu(self.usual)

    @property
    def job(self) -> float:
        return self.large.job / self.usual.job

    @property
    def lead(self) -> float:
        return self.peers[1].server / self.peers[0].server if self.peers else float("inf")

    def __str__(self) -> str:
        times = [t for c in (self.usual, self.large) for t in (c.wall, c.server, c.client)]
        cells = [*(f"{t * 1000:,.2f}" for t in times), f"{self.growth:.1f}x", f"{self.job:.0f}x"]
        stock = (f"{self.peers[1].server * 1000:,.2f}", f"{self.lead:.1f}x") if self.peers else ()
        return ROW.format(self.name, *cells, *stock, "", "").rstrip()


def print_heading() -> None:
    print("wide, in ms: wall time, and the server's and the client's cpu time, at the usual size")
    print("and at ten times that; how cpu time and the job grew; stock's cpu time, over Muster's.")
    print("Stock has the larger size for the verbs, and the usual size for the commands.")
    print(ROW.format("", *("wall", "server", "client") * 2, "growth", "job", "stock", "ratio"))


def print_worst(rows: list[Row]) -> None:
    timed = [row for row in rows if row.cpu(row.large) > NOISE_SECONDS]
    timed.sort(key=lambda row: row.job / row.growth)
    print("\nThe fastest growth, for the job:", *timed[:WORST], sep="\n")
    if compared := sorted((row for row in rows if row.peers), key=lambda row: row.lead):
        print("\nThe smallest lead over stock:", *compared[:WORST], sep="\n")
