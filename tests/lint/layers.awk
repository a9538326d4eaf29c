# Fails if a file includes a header of a later layer. The public headers come before all of src/.
BEGIN {
    count = split("pfw base sketch gzip trace store index/format index/job index/build " \
                  "index/refresh model expr scan exec write stats report paraver import view cli",
                  names)
    for (position = 1; position <= count; position++)
        rank[names[position]] = position
}

function complain(message) {
    print FILENAME ":" FNR ": " message
    failed = 1
}

FNR == 1 {
    split(FILENAME, parts, "/")
    layer = parts[2] == "index" ? "index/" parts[3] : parts[2]
    if (!(layer in rank))
        complain(layer " is not a layer; see tests/lint/layers.awk")
}

/^# *include *"/ {
    split($0, quoted, "\"")
    split(quoted[2], parts, "/")
    if (parts[1] == "index")
        parts[1] = "index/" parts[2]
    if (parts[1] == "..")
        complain("name " quoted[2] " from src/, not with ..")
    else if (parts[1] in rank && rank[parts[1]] > rank[layer])
        complain(layer " may not include " quoted[2] ", which is in a later layer")
}

END {
    exit failed
}
