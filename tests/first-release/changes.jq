# SPDX-License-Identifier: GPL-2.0
#
# Print a line for each field of $old[0], the first release's `rblk status --json`,
# that the input lacks or has another value for. New fields are no change.

def in_order: (.exports, .volumes) |= sort_by(.name);

# These differ from run to run, so it is enough that they are there.
def varies:
	.[-1] as $field
	| index("stats") or index("addresses") or (.[0] == "volumes" and $field == "device") or
	  any("uuid", "commands", "silent_ms", "memory_used", "memory_cap"; . == $field);

in_order as $new
| $old[0] | in_order
| paths(type | . != "object" and . != "array") as $path
| (getpath($path[:2] + ["name"])? // $path[0]) as $name
| if $new | getpath($path[:-1]) | has($path[-1]) | not then
	"\($name): \($path[-1]) is missing"
  elif ($path | varies | not) and getpath($path) != ($new | getpath($path)) then
	"\($name): \($path[-1]) is \($new | getpath($path)), not \(getpath($path))"
  else
	empty
  end
