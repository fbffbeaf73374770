"""What suits a sample. It follows from the size and the config alone, never from the machine."""

from dataclasses import dataclass, field

from treefit.formats.sizes import Size
from treefit.methods.registry import METHODS, Method
from treefit.pipeline import costs
from treefit.pipeline.config import Config
from treefit.runtime.errors import InputError

#: Seconds on one core that a step which the user did not ask for by name may take.
PATIENCE = {"quick": 60, "normal": 300, "thorough": 3600}
REPLICATES = 100
#: Points are fitted without a matrix above this, unless a listed method needs one.
MOST_POINTS_IN_MATRIX = 2_000
MOST_TAXA_EXPORTED = 3_000
MOST_TAXA_COMPARED = 30_000


@dataclass
class Choice:
    """The steps for one sample, with the reasons for any that are left out."""

    shape: str
    matrix: bool
    #: Each method to run, and the polish that its tree gets.
    methods: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    #: Whether the best fit is searched for, or is just the lowest of the methods' trees.
    search: bool = False
    bound: bool = False
    compare: bool = True
    phylogeny: str = "best"
    replicates: int = 0
    notes: list[str] = field(default_factory=list)


def choose(size: Size, config: Config) -> Choice:
    """The steps for an input of this size. InputError if no method can take it."""
    listed = [METHODS[name] for name in config.get("methods", ())]
    matrix = _has_matrix(size, config, listed)
    implied = size.kind == "points" or (listed and all("tree" not in m.shapes for m in listed))
    choice = Choice(config.get("shape", "ultrametric" if implied else "tree"), matrix)
    if not matrix:
        if "weights" in config or "limits" in config:
            raise InputError(f"{size.taxa:,} taxa are too many for weights or limits")
        choice.shape = "ultrametric"
        choice.notes.append(
            f"The {size.taxa:,} taxa were fitted without a matrix, by ultrametrics."
        )
    _choose_methods(choice, size, config)
    _choose_polish(choice, size, config)
    if reason := _obstacle(METHODS["best"], size, matrix, config):
        choice.notes.append(f"The best fit is the lowest of the methods' trees: `best` {reason}.")
    choice.search = not reason
    choice.bound = config["bound"] and matrix and _fits(costs.bound(size, config), config)
    if config["bound"] and not choice.bound:
        choice.notes.append("The sample is too large for a lower bound.")
    if size.taxa > MOST_TAXA_COMPARED:
        choice.compare = False
        choice.notes.append("The trees are too large to compare.")
    _choose_phylogeny(choice, size, config)
    return choice


def _has_matrix(size: Size, config: Config, listed: list[Method]) -> bool:
    if size.kind == "matrix":
        return True
    few = size.kind == "points" and all(method.streams for method in listed)
    most = config.get("matrix_taxa", MOST_POINTS_IN_MATRIX if few else METHODS["nj"].max_taxa)
    return size.taxa <= most and _fits(costs.method(METHODS["nj"], size, True, config), config)


def _choose_methods(choice: Choice, size: Size, config: Config) -> None:
    named = {*config.get("methods", ()), config.get("phylogeny")}
    slow = {}
    for name, method in METHODS.items():
        if name == "best" or not (name in named or _is_default(method, choice, size, config)):
            continue
        seconds = costs.method(method, size, choice.matrix, config).seconds
        if reason := _obstacle(method, size, choice.matrix, config):
            choice.skipped[name] = reason
        elif name not in named and seconds > PATIENCE[config["effort"]]:
            slow[name] = seconds
            choice.skipped[name] = (
                f"would take {_duration(seconds)}; list it under `methods` to run it"
            )
        else:
            choice.methods[name] = "none"
    if slow and not choice.methods:
        choice.methods[quickest := min(slow, key=slow.__getitem__)] = "none"
        del choice.skipped[quickest]
    if not choice.methods:
        reasons = "; ".join(f"{name} {reason}" for name, reason in choice.skipped.items())
        raise InputError(f"no method can take it: {reasons}")


def _choose_polish(choice: Choice, size: Size, config: Config) -> None:
    names = [name for name in choice.methods if choice.matrix and METHODS[name].max_taxa]
    need = costs.need(costs.POLISH[config["polish"]], size.taxa).times(len(names))
    # Most methods honour weights and limits only by their polish.
    wanted = {"methods", "weights", "limits"} & config.keys()
    if _fits(need, config) and (wanted or need.seconds <= PATIENCE[config["effort"]]):
        choice.methods |= dict.fromkeys(names, str(config["polish"]))
    elif names:
        choice.notes.append(
            "At this size only the best fit is polished; list `methods` to polish each of theirs."
        )


def _is_default(method: Method, choice: Choice, size: Size, config: Config) -> bool:
    if set(config.get("methods", ())) - {"best"}:
        return method.name == _phylogeny_method(choice, config)
    if not method.max_taxa:
        return size.kind == "points"
    # An ultrametric is a tree too, and a sample that is too large should say what it missed.
    wanted = config.get("shape", "ultrametric" if size.kind == "points" else "tree")
    return wanted == "tree" or wanted in method.shapes


def _phylogeny_method(choice: Choice, config: Config) -> str:
    """`robust` makes no ultrametric, and honours neither weights nor limits."""
    plain = choice.shape == "tree" and not {"weights", "limits"} & config.keys()
    return str(config.get("phylogeny", "robust" if plain else "best"))


def _choose_phylogeny(choice: Choice, size: Size, config: Config) -> None:
    wanted = _phylogeny_method(choice, config)
    stand_ins = (name for name in (wanted, "bme", "nj") if name in choice.methods)
    choice.phylogeny = "best" if wanted == "best" else next(stand_ins, "best")
    if choice.phylogeny != wanted:
        choice.notes.append(f"The phylogeny is by {choice.phylogeny}, since {wanted} was skipped.")
    shapes = METHODS[choice.phylogeny].shapes
    if "outgroup" in config and (choice.shape if choice.shape in shapes else shapes[0]) != "tree":
        raise InputError(
            "its phylogeny is an ultrametric, which has its own root; drop the outgroup"
        )
    if config.get("bootstrap") == 0:
        return
    if size.kind != "alignment":
        choice.notes.append("Branches have no support, since that takes an alignment's sites.")
    elif not (choice.search if choice.phylogeny == "best" else choice.matrix):
        choice.notes.append("The sample is too large for the bootstrap.")
    elif "bootstrap" in config:
        choice.replicates = config["bootstrap"]
    else:
        seconds = REPLICATES * costs.replicate(choice.phylogeny, size, config).seconds
        if seconds <= PATIENCE[config["effort"]]:
            choice.replicates = REPLICATES
        else:
            choice.notes.append(
                f"Branches have no support: {REPLICATES} replicates would take "
                f"{_duration(seconds)}. Set `bootstrap` to run them."
            )


def _obstacle(method: Method, size: Size, matrix: bool, config: Config) -> str | None:
    """Why the method cannot take the sample, however long the user would wait."""
    if not method.max_taxa:
        if size.kind != "points":
            return "takes only points"
    elif not matrix and not method.streams:
        return f"needs a matrix, and {size.taxa:,} taxa are too many for one"
    elif matrix and size.taxa > method.max_taxa:
        return f"takes at most {method.max_taxa:,} taxa, and the sample has {size.taxa:,}"
    need = costs.method(method, size, matrix, config)
    if not _fits(need, config):
        return f"needs about {need.memory / 1e9:.3g} GB, and `memory_gb` is {config['memory_gb']}"
    return None


def _fits(need: costs.Need, config: Config) -> bool:
    return bool(need.memory <= 1e9 * config["memory_gb"])


def _duration(seconds: float) -> str:
    if seconds < 7200:
        return f"about {max(2, round(seconds / 60))} minutes on one core"
    return f"about {seconds / 3600:,.0f} hours on one core"
