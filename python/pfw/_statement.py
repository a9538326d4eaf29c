"""What an SQL statement needs of the table `events`, from the syntax tree that DuckDB makes of it.

DuckDB answers the whole statement, so too many columns or rows cost only time. Whatever is not
understood here therefore asks for all of them.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pfw import _native

Node = dict[str, Any]

TABLE = "events"
FIELDS = _native.field_names()
PREFIXES = ("args", "context", "parent")
PLAIN_JOINS = ("REGULAR", "CROSS", "NATURAL")
# These read a table that a text names.
QUERY_FUNCTIONS = ("query", "query_table", "json_execute_serialized_sql")


class Column(NamedTuple):
    table: str | None  # in lower case
    field: str | None  # None if `events` can have no such column


class Scan(NamedTuple):
    """One place where `events` is read. A row for which a test is not true changes nothing."""

    alias: str
    tests: list[Node]


class Statement(NamedTuple):
    text: str  # with quotes around each field that has dots
    select: Node
    fields: tuple[str, ...]
    reads_all: bool
    scans: list[Scan]
    spellings: set[str]  # of the table's name
    parameters: set[str]  # their places, or their names in lower case


def walk(tree: object) -> Iterator[Node]:
    pending = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            yield item
            pending += reversed(item.values())
        elif isinstance(item, list):
            pending += reversed(item)


def of_type(nodes: list[Node], kind: str) -> list[Node]:
    return [node for node in nodes if node.get("type") == kind]


def alias_of(table: Node) -> str:
    return str(table.get("alias") or table.get("table_name", "")).lower()


def field_named(name: str) -> str | None:
    """SQL ignores case, but keys do not."""
    first, dot, rest = name.partition(".")
    first = first.lower()
    if not dot:
        return first if first in FIELDS else None
    if first == "parent":
        inner = field_named(rest)
        return inner and f"parent.{inner}"
    return f"{first}.{rest}" if first in PREFIXES and rest else None


def column_named(names: list[str], aliases: set[str]) -> Column:
    if len(names) > 1 and names[0].lower() in aliases:
        return Column(names[0].lower(), field_named(".".join(names[1:])))
    return Column(None, field_named(".".join(names)))


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def with_quoted_fields(text: str, references: list[Node]) -> str:
    """SQL would take args.ret for the column ret of a table args."""
    changes = {}
    for node in references:
        table, field = node["column"]
        if field and len(node["column_names"]) > (2 if table else 1):
            names = [*node["column_names"][: bool(table)], field]
            changes[node["query_location"], node["query_location_length"]] = names

    data = bytearray(text.encode())
    for (start, length), names in sorted(changes.items(), reverse=True):
        data[start : start + length] = ".".join(map(quoted, names)).encode()
    return data.decode()


def inner_selects(nodes: list[Node]) -> Iterator[Node]:
    """Those whose columns are read by name, or not at all."""
    for node in nodes:
        is_subquery = node.get("type") == "SUBQUERY" and "column_name_alias" not in node
        if "query_node" in node and "aliases" not in node:
            yield node["query_node"]
        elif is_subquery and node.get("subquery_type", "EXISTS") == "EXISTS":
            yield node["subquery"]["node"]


def passes_columns_on(select: Node) -> bool:
    """Whether its rows are the same, whichever columns a star stands for."""
    modifiers = select.get("modifiers", [])
    keys = [order["expression"] for modifier in modifiers for order in modifier.get("orders", [])]
    return (
        select.get("aggregate_handling") == "STANDARD_HANDLING"
        and "group_expressions" not in select
        and not of_type(modifiers, "DISTINCT_MODIFIER")
        and not of_type(keys, "VALUE_CONSTANT")
    )


def reads_unnamed_columns(nodes: list[Node], aliases: set[str]) -> bool:
    unread_stars = {
        id(item)
        for select in filter(passes_columns_on, inner_selects(nodes))
        for item in of_type(select["select_list"], "STAR")
        if not item["columns"] and not any(key.endswith("_list") for key in item)
    }
    return any(
        (node.get("type") == "STAR" and id(node) not in unread_stars)
        or node.get("type") in ("POSITIONAL_REFERENCE", "PIVOT", "SHOW_REF")
        or node.get("ref_type") == "NATURAL"
        or (node.get("type") == "BASE_TABLE" and "column_name_alias" in node)
        or ("column_names" in node and node["column_names"][-1].lower() in aliases)
        for node in nodes
    )


def find_tests(table: Node, tests: list[Node], found: dict[int, list[Node]]) -> None:
    """Hands tests down a FROM clause. They pass outer joins, as none that is used passes NULL."""
    if table["type"] != "JOIN":
        is_plain = "sample" not in table and "column_name_alias" not in table
        found[id(table)] = tests if is_plain else []
        return

    kind, own = table["join_type"], [table["condition"]] if "condition" in table else []
    if "sample" in table:
        return
    if table["ref_type"] in PLAIN_JOINS and kind in ("INNER", "LEFT", "RIGHT", "FULL", "OUTER"):
        find_tests(table["left"], tests + own if kind == "INNER" else tests, found)
        find_tests(table["right"], tests + own if kind in ("INNER", "LEFT") else tests, found)
    elif table["ref_type"] in (*PLAIN_JOINS, "ASOF") and kind in ("INNER", "LEFT", "SEMI", "ANTI"):
        find_tests(table["left"], tests, found)


def find_scans(nodes: list[Node], tables: list[Node]) -> list[Scan]:
    found: dict[int, list[Node]] = {}
    for select in of_type(nodes, "SELECT_NODE"):
        if "sample" not in select and "from_table" in select:
            where = [select["where_clause"]] if "where_clause" in select else []
            find_tests(select["from_table"], where, found)
    return [Scan(alias_of(table), found.get(id(table), [])) for table in tables]


def analyse(text: str, tree: Node) -> Statement:
    """Each reference to a column gains the item "column"."""
    nodes = list(walk(tree))
    sources = [node[side] for node in nodes for side in ("from_table", "source") if side in node]
    sources += [join[side] for join in of_type(nodes, "JOIN") for side in ("left", "right")]
    aliases = set(map(alias_of, sources))

    references = of_type(nodes, "COLUMN_REF")
    for node in references:
        node["column"] = column_named(node["column_names"], aliases)
    shared = [field_named(name) for node in nodes for name in node.get("using_columns", [])]
    # As in name.lower().
    receivers = [call["qualified_name"]["path"][:-1] for call in of_type(nodes, "FUNCTION")]
    fields = [node["column"].field for node in references] + shared
    fields += [column_named(names, aliases).field for names in receivers]
    text = with_quoted_fields(text, references)

    # A column that a join shares may come from either side.
    is_natural = any(node.get("ref_type") == "NATURAL" for node in nodes)
    for node in references:
        if not node["column"].table and (is_natural or node["column"].field in shared):
            node["column"] = Column(None, None)

    tables = [node for node in of_type(nodes, "BASE_TABLE") if node["table_name"].lower() == TABLE]
    is_opaque = any(node.get("function_name", "").lower() in QUERY_FUNCTIONS for node in nodes)
    return Statement(
        text,
        tree["statements"][0]["node"],
        tuple(dict.fromkeys(filter(None, fields))),
        is_opaque or reads_unnamed_columns(nodes, aliases),
        [] if is_opaque else find_scans(nodes, tables),
        {table["table_name"] for table in tables},
        {node["identifier"].lower() for node in of_type(nodes, "VALUE_PARAMETER")},
    )
