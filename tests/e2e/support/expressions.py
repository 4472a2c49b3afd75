"""Random expressions over the scope of test_language.py: mostly well typed, with unknown, sensitive, null and wrong parts."""

import json
import random
import re

# A form is text in which <kind> stands for an expression of that kind. Leaves come first, then forms that nest.
LEAVES = {
    "str": r'"" ¦ "a" ¦ "b" ¦ "pear" ¦ "a,b,,c" ¦ " x y " ¦ "12" ¦ "-1.50" ¦ "true" ¦ "l1\nl2\n" ¦ "ñq\u0303\U0001F350"'
    r' ¦ "<&>\"" ¦ "arn:aws:" ¦ "Ab_c d-e" ¦ "x/1" ¦ local.word ¦ local.later ¦ local.secret ¦ tostring(null)',
    "num": "0 ¦ 1 ¦ 2 ¦ 3 ¦ -1 ¦ -4 ¦ 10 ¦ 0.1 ¦ 2.5 ¦ -0.75 ¦ 1e21 ¦ 1e-7 ¦ 1234567 ¦ 9223372036854775807"
    " ¦ local.n ¦ local.later_number ¦ tonumber(null)",
    # A plan has no JSON form if it holds an infinity.
    "above_one": '2 ¦ 3 ¦ 10 ¦ 2.5 ¦ 1e21 ¦ length("seventy") ¦ local.later_number',
    "int": "0 ¦ 0 ¦ 1 ¦ 1 ¦ 2 ¦ 3 ¦ -1 ¦ 5",
    "bool": "true ¦ false ¦ true ¦ false ¦ local.later_bool",
    "key": '"a" ¦ "a" ¦ "b" ¦ "z" ¦ local.later ¦ sensitive("a")',
    "seq": '[] ¦ [1, 2] ¦ ["a", 1] ¦ [[1], []] ¦ local.list ¦ local.later_list ¦ local.people ¦ toset([2, 1]) ¦ tolist([])'
    " ¦ toset([]) ¦ tolist(null) ¦ tolist([{ a = 1 }])",
    "strs": '[] ¦ ["a"] ¦ ["b", "a"] ¦ local.list ¦ local.later_list ¦ toset(["b", "c"])',
    "map": "{} ¦ { a = 1 } ¦ { a = [1], b = { c = true } } ¦ local.map ¦ local.later_map ¦ tomap({}) ¦ tomap(null)",
    "any": "null ¦ local.later_any ¦ <str> ¦ <num> ¦ <bool> ¦ <seq> ¦ <map>",
    "cidr": '"10.0.0.0/16" ¦ "192.168.1.77/26" ¦ "128.0.0.0/1" ¦ "10.0.0.1/32" ¦ "2001:db8::/32" ¦ "fe80::1/126"',
    "time": '"2031-07-09T04:05:06Z" ¦ "2032-02-29T23:59:59.5-03:30" ¦ "1999-12-31T12:00:00+00:00"',
    "duration": '"1h" ¦ "-1.5m" ¦ "36h1s" ¦ "0" ¦ "750ms" ¦ "1d"',
    "layout": '"YYYY-MM-DD hh:mm ZZZ" ¦ "EEE, D MMM YY H:m:s aa Z" ¦ "\'at\' HH\'\' ZZZZZ" ¦ "YYY"',
    "pattern": r'"a" ¦ "^.?" ¦ "(\\w)(\\d)?" ¦ "(?P<n>[a-c,]+)" ¦ "\\s*" ¦ "[^\\w-]" ¦ "\\b" ¦ "x{,2}|[[:upper:]]" ¦ "("',
    "type": "string ¦ number ¦ bool ¦ any ¦ list(<type>) ¦ set(<type>) ¦ map(<type>) ¦ list(any) ¦ map(any)"
    " ¦ tuple([<type>, <type>]) ¦ object({ a = <type> }) ¦ object({ a = optional(<type>), b = optional(string, 1) })",
    "verb": "%s ¦ %d ¦ %v ¦ %#v ¦ %q ¦ %t ¦ %5s ¦ %-5v ¦ %05d ¦ %+d ¦ %x ¦ %.2f ¦ %8.3e ¦ %g ¦ %.2s ¦ %.3G ¦ %[1]v ¦ %07.1f",
}
FORMS = {
    "str": """
        "x-${<any>}" ¦ "${<str>}${<str>}" ¦ "${<str>}:${<num>}" ¦ "%{if <bool>}a%{else}${<str>}%{endif}"
        ¦ "%{for x in <seq>}${x},%{endfor}" ¦ upper(<str>) ¦ lower(<str>) ¦ title(<str>) ¦ strrev(<str>) ¦ chomp(<str>)
        ¦ trimspace(<str>) ¦ trim(<str>, <str>) ¦ trimprefix(<str>, <str>) ¦ trimsuffix(<str>, <str>) ¦ indent(<int>, <str>)
        ¦ substr(<str>, <int>, <int>) ¦ replace(<str>, <str>, <str>) ¦ replace(<str>, "/${<pattern>}/", "[$1$n$0]")
        ¦ join(<str>, <strs>) ¦ format("k/<verb>", <any>) ¦ format("<verb>|<verb>", <num>, <num>) ¦ format("ab<verb>", <str>)
        ¦ tostring(<any>) ¦ jsonencode(<any>) ¦ yamlencode(<any>) ¦ urlencode(<str>) ¦ base64encode(<str>) ¦ md5(<str>)
        ¦ base64decode(base64encode(<str>)) ¦ base64gzip(<str>) ¦ basename(<str>) ¦ dirname(<str>) ¦ uuidv5("dns", <str>)
        ¦ cidrhost(<cidr>, <int>) ¦ cidrnetmask(<cidr>) ¦ cidrsubnet(<cidr>, 2, 3) ¦ timeadd(<time>, <duration>)
        ¦ formatdate(<layout>, <time>) ¦ coalesce(<str>, <str>) ¦ element(<strs>, <int>) ¦ textencodebase64(<str>, "UTF-16LE")
        ¦ templatestring(local.template, { who = <any>, items = <seq> })
    """,
    "num": """
        (<num> + <num>) ¦ (<num> - <num>) ¦ (<num> * <num>) ¦ (<num> / <above_one>) ¦ (<num> % <num>) ¦ (-<num>) ¦ abs(<num>)
        ¦ ceil(<num>) ¦ floor(<num>) ¦ signum(<num>) ¦ log(<above_one>, <above_one>) ¦ pow(<above_one>, <int>) ¦ max(<num>, <num>)
        ¦ min(<seq>...) ¦ sum([<num>, <num>]) ¦ sum(<seq>) ¦ length(<any>) ¦ length(<seq>) ¦ length(<str>) ¦ tonumber(<any>)
        ¦ index(<seq>, <any>) ¦ parseint(<str>, 16) ¦ timecmp(<time>, <time>)
    """,
    "bool": """
        (<bool> && <bool>) ¦ (<bool> || <bool>) ¦ (!<bool>) ¦ (<any> == <any>) ¦ (<any> != null) ¦ (<str> == <str>)
        ¦ (<seq> == <seq>) ¦ (<map> == <map>) ¦ (<num> == <num>) ¦ (<num> < <num>) ¦ (<num> >= <num>) ¦ can(<any>)
        ¦ alltrue([<bool>, <bool>]) ¦ anytrue([<bool>, <bool>]) ¦ contains(<seq>, <any>) ¦ contains(<strs>, <str>)
        ¦ startswith(<str>, <str>) ¦ endswith(<str>, <str>) ¦ strcontains(<str>, <str>) ¦ issensitive(<any>) ¦ tobool(<any>)
    """,
    "strs": """
        [<str>, <str>] ¦ tolist([<str>, <str>]) ¦ toset([<str>, <str>]) ¦ split(<str>, <str>) ¦ sort(<strs>) ¦ keys(<map>)
        ¦ compact(<strs>) ¦ formatlist("%s=<verb>", <strs>, <any>) ¦ cidrsubnets(<cidr>, <int>, 2, 1)
    """,
    "seq": """
        <strs> ¦ [<any>] ¦ [<any>, <any>] ¦ [<map>, <map>] ¦ [<seq>, <seq>] ¦ tolist(<seq>) ¦ toset(<seq>)
        ¦ [for x in <any> : x] ¦ [for k, x in <seq> : [k, x] if <bool>] ¦ [for k, x in <map> : k if x != null]
        ¦ (<any>)[*] ¦ (<seq>)[*].a ¦ concat(<seq>, <seq>) ¦ flatten(<seq>) ¦ distinct(<seq>) ¦ reverse(<seq>)
        ¦ slice(<seq>, <int>, <int>) ¦ chunklist(<seq>, <int>) ¦ coalescelist(<seq>, <seq>) ¦ values(<map>)
        ¦ matchkeys(<strs>, <strs>, <strs>) ¦ range(<int>, <int>) ¦ range(<int>, <int>, <num>) ¦ setunion(<seq>, <seq>)
        ¦ setintersection(<seq>, <seq>) ¦ setsubtract(<seq>, <seq>) ¦ setproduct(<seq>, <seq>) ¦ regexall(<pattern>, <str>)
    """,
    "map": """
        { a = <any> } ¦ { a = <any>, b = <any> } ¦ { a = <seq>, b = <seq> } ¦ { a = <map>, b = <map> } ¦ { (<key>) = <any> }
        ¦ tomap(<map>) ¦ merge(<map>, <map>) ¦ merge(<seq>...) ¦ zipmap(<strs>, <seq>) ¦ transpose({ a = <strs>, b = <strs> })
        ¦ { for k, x in <any> : k => x } ¦ { for x in <strs> : <key> => x... if <bool> }
    """,
    "any": """
        <str> ¦ <num> ¦ <bool> ¦ <seq> ¦ <seq> ¦ <map> ¦ <map> ¦ (<seq>)[<int>] ¦ (<map>)[<key>] ¦ (<map>).a
        ¦ (<any>)[<any>] ¦ element(<seq>, <int>) ¦ lookup(<map>, <key>, <any>) ¦ lookup(<map>, <key>) ¦ one(<seq>)
        ¦ coalesce(<any>, <any>) ¦ convert(<any>, <type>) ¦ jsondecode(jsonencode(<any>)) ¦ yamldecode(yamlencode(<any>))
        ¦ regex(<pattern>, <str>) ¦ nonsensitive(<any>) ¦ ephemeralasnull([<any>, var.passing])
    """,
}
# Each of these has the kind of its <same>.
WRAPPERS = "sensitive(<same>) ¦ (<bool> ? <same> : <same>) ¦ (local.later_bool ? <same> : <same>) ¦ try(<same>, <same>)"
WRAPPERS += " ¦ (<bool> ? <same> : null) ¦ <any>"
# These turn what is known of an unknown into a value.
PROBES = 'issensitive(<it>) ¦ issensitive(<it>) ¦ <it> == null ¦ length(<it>) ¦ length(<it>) > 0 ¦ startswith(<it>, "x") ¦ (false ? <it> : null)'


def generate(seed, count):
    """Expressions of one line each. They differ from each other, and some are errors."""
    chance = random.Random(seed)

    def pick(forms):
        return chance.choice(forms.split("¦")).strip()

    def expression(kind, depth):
        if kind in FORMS and depth > 0:
            form = pick(WRAPPERS).replace("same", kind) if chance.random() < 0.2 else pick(FORMS[kind])
        elif kind in FORMS and chance.random() < 0.05:
            form = f"sensitive({pick(LEAVES[kind])})"
        else:
            form = pick(LEAVES[kind])
        below = depth if re.fullmatch(r"<\w+>", form) else depth - 1
        return re.sub(r"(?<!\?P)<(\w+)>", lambda hole: expression(hole[1], chance.randint(below - 1, below)), form)

    found = {}
    while len(found) < count:
        text = expression("any", chance.choice([1, 2, 2, 3]))
        found[pick(PROBES).replace("<it>", f"({text})") if chance.random() < 0.3 else text] = None
    return list(found)


def texts(seed, count, size):
    """String literals with runs, repeats and spaces, for the functions whose output is compared byte for byte."""
    chance = random.Random(seed)
    for _ in range(count):
        letters = chance.choice(["ab", "abc de\n", "etaoin shrdlu  ", "".join(map(chr, range(38, 127))), "é\t'\" x\n"])
        words = ["".join(chance.choices(letters, k=chance.randint(1, 12))) for _ in range(chance.choice([3, 40, 9000]))]
        yield json.dumps("".join(chance.choices(words, k=chance.randint(1, size // 6))), ensure_ascii=False)
