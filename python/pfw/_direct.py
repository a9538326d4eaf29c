"""A statement that only filters, groups, sorts and limits events, as a stage of pfw's own.

The engine then answers from summaries where it can, and DuckDB's planning, which takes longer than
a selective question, is saved too. Any part that is not understood leaves it all to DuckDB.
"""

import re

from pfw._pushdown import Translator
from pfw._requests import Stage, stage_of
from pfw._statement import TABLE, Node

CLAUSES = {"type", "select_list", "from_table", "where_clause", "modifiers", "aggregate_handling"}
GROUP_CLAUSES = {"group_expressions", "group_sets"}
LOCATION = {"query_location", "query_location_length"}
CALL_PARTS = {"class", "type", "alias", "function_name", "qualified_name", "arguments", *LOCATION}


class NotDirect(Exception):
    pass


def require(condition: object) -> None:
    if not condition:
        raise NotDirect


def parts_of(node: Node) -> set[str]:
    return {key for key, value in node.items() if value and value != {"type": "ORDER_MODIFIER"}}


class Planner:
    def __init__(self, select: Node, translator: Translator):
        self._select = select
        self._translator = translator
        self._items: list[Node] = select["select_list"]

    def field(self, node: Node) -> str:
        field = self._translator.field(node) or ""
        require(re.fullmatch(r"[\w.]+", field, re.ASCII))
        require(self._translator.kinds[field] != "text argument")
        return field

    def value(self, node: Node) -> str:
        if node["type"] != "FUNCTION":
            return self.field(node)
        require(parts_of(node) <= {*CALL_PARTS, "distinct"})
        call = (".".join(node["qualified_name"]["path"]).lower(), node["distinct"])
        fields = [self.field(argument["expression"]) for argument in node.get("arguments", [])]
        if call == ("count_star", False):
            return "count"
        require(len(fields) == 1)
        if call == ("count", True):
            return f"distinct({fields[0]})"
        is_number = self._translator.kinds[fields[0]] != "text"
        require(call in (("min", False), ("max", False)) or (call == ("sum", False) and is_number))
        return f"{call[0]}({fields[0]})"

    def key(self, node: Node, prefers_alias: bool) -> str:
        """Of GROUP BY or ORDER BY, which may also be the place or the alias of a column."""
        place = self._translator.value(node) if node["type"] == "VALUE_CONSTANT" else None
        if type(place) is int and 1 <= place <= len(self._items):
            return self.value(self._items[place - 1])

        name = ".".join(node.get("column_names", ["."])).lower()
        aliased = [item for item in self._items if item.get("alias", "").lower() == name]
        if aliased and (prefers_alias or not node["column"].field):
            require(len(aliased) == 1 and len(node["column_names"]) == 1)
            return self.value(aliased[0])
        return self.value(node)

    def group_keys(self) -> list[str]:
        if self._select["aggregate_handling"] == "FORCE_AGGREGATES":
            return [self.field(item) for item in self._items if item["type"] != "FUNCTION"]
        keys = self._select.get("group_expressions", [])
        require(not keys or self._select["group_sets"] == [list(range(len(keys)))])
        return [self.key(key, prefers_alias=False) for key in keys]

    def modified(self, stage: Stage, modifier: Node) -> Stage:
        if modifier["type"] == "ORDER_MODIFIER":
            orders = modifier["orders"]
            require(all(order["null_order"] == "ORDER_DEFAULT" for order in orders))
            keys = [
                "-" * (order["type"] == "DESCENDING") + self.key(order["expression"], True)
                for order in orders
            ]
            return stage._replace(sort=",".join(keys))

        require(modifier["type"] == "LIMIT_MODIFIER" and "offset" not in modifier)
        require(modifier.get("limit_type", "ROW_COUNT") == "ROW_COUNT" and "limit" in modifier)
        rows = self._translator.value(modifier["limit"])
        if type(rows) is not int or not 0 <= rows < 2**63:
            raise NotDirect
        return stage._replace(limit=str(rows))

    def stage(self) -> Stage:
        where = self._select.get("where_clause")
        require(not where or self._translator.is_exact(where))
        keys = list(dict.fromkeys(self.group_keys()))
        # Headings that no field has, since a sort would read a heading before a field.
        columns = [f"_{place}={self.value(item)}" for place, item in enumerate(self._items)]
        stage = stage_of({"where": where and self._translator.test(where), "fields": columns})
        if keys or any(item["type"] == "FUNCTION" for item in self._items):
            stage = stage._replace(group_by=",".join(keys) or None, agg="count")
        for modifier in self._select.get("modifiers", []):
            stage = self.modified(stage, modifier)
        return stage


def direct_stage(select: Node, translator: Translator) -> Stage | None:
    try:
        require(select["type"] == "SELECT_NODE" and parts_of(select) <= CLAUSES | GROUP_CLAUSES)
        table = select["from_table"]
        require(table.get("qualified_name") == {"path": [TABLE]})
        require(parts_of(table) <= {"type", "alias", "table_name", "qualified_name", *LOCATION})
        return Planner(select, translator).stage()
    except NotDirect:
        return None
