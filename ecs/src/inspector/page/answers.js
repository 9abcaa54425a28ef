// The shapes of the game's answers. Only the type checker reads this file.

/** @typedef {{ ask: string, [field: string]: unknown }} Question */

/**
 * Where a value is: in an entity or, without one, in a resource.
 * @typedef {{ entity: string | null, key: number }} Place
 */

/**
 * The end of a frame or, with `step`, a stop inside it.
 * @typedef {{ frame: number, step: number | null }} Moment
 */

/**
 * @typedef {object} Time
 * @property {Moment} now
 * @property {boolean} paused
 * @property {{ id: number, name: string } | null} stopped_after
 * @property {{ frame: number, whole: number, busy: number }[]} recent The times are in seconds.
 * @property {Moment[]} moments Those that have a snapshot.
 * @property {number} later How many of them come after `now`.
 * @property {string | null} problem Why the latest snapshot failed.
 */

/** @typedef {{ name: string, group: string, color: string, description: string | null }} Labelled */

/**
 * @typedef {object} TypeFacts
 * @property {number} key
 * @property {string} path
 * @property {number} count
 * @property {boolean} can_be_typed
 * @property {boolean} is_transient
 * @property {boolean} is_defined Whether it has been defined at run time.
 */

/** @typedef {Labelled & TypeFacts} Type */

/**
 * @typedef {object} Overview
 * @property {Time} time
 * @property {string | null} undo The label of the latest edit.
 * @property {number} undo_version It changes when another edit becomes the latest.
 * @property {number} entities
 * @property {Type[]} types
 * @property {string[]} prefabs
 * @property {string[]} panels
 */

/** @typedef {{ entity: string, name: string | null }} NamedEntity */
/** @typedef {NamedEntity & { keys: number[], depth: number, children: number }} Row */

/**
 * @typedef {object} Listing
 * @property {number} total
 * @property {number} page
 * @property {number} pages
 * @property {Row[]} rows
 * @property {string | null} [only] The entity that a search stands for, if there is no doubt.
 * @property {boolean} [searching]
 */

/**
 * A part of a value.
 * @typedef {object} Field
 * @property {string} label
 * @property {"number" | "string" | "bool" | "handle" | "variant" | "tag" | "other" | "group"} kind
 * @property {string} text All of it, as it would be typed.
 * @property {string} head What its own control shows.
 * @property {boolean} is_element Whether it is in a set, and so is known by its text.
 * @property {string[]} variants
 * @property {Field[]} children
 * @property {number} more How many children are left out.
 */

/** @typedef {{ key: number, text: string | null, fields: Field | null }} Value */
/** @typedef {Labelled & { outgoing: boolean, count: number, ends: NamedEntity[] }} Links */

/**
 * @typedef {object} Verdict
 * @property {number} id
 * @property {string[]} path The groups around the system, and its name.
 * @property {{ mask: string | null, reasons: string[] }[]} aspects
 * @property {string | null} obstacle
 * @property {boolean} is_reactive
 * @property {boolean | null} has_run It is null if the frame was not measured.
 */

/**
 * @typedef {object} LivingEntity
 * @property {true} alive
 * @property {string | null} name
 * @property {boolean} disabled
 * @property {Value[]} components
 * @property {Links[]} links
 * @property {Verdict[]} systems
 */

/**
 * @typedef {object} Cost
 * @property {{ has_run: boolean, runs: number, matches: number[], seconds: number } | null} in_frame
 * @property {[mean: number, worst: number] | null} recent
 */

/** @typedef {{ name: string, reads: string[], writes: string[], cost: Cost }} Timed */

/**
 * @typedef {object} SystemFacts
 * @property {number} id
 * @property {number} depth
 * @property {string | null} module
 * @property {string[]} runs_in
 * @property {string[]} masks
 * @property {string[]} constraints
 * @property {boolean} enabled Whether its own switch is on.
 * @property {boolean} active Whether those of its groups and modules are too.
 */

/** @typedef {Labelled & Timed & SystemFacts} System */
/** @typedef {Timed & { event: string, subject: string }} Observer */

/**
 * @typedef {object} Pipeline
 * @property {number | null} frames_measured How many frames each `in_frame` covers.
 * @property {{ name: string, systems: System[] }[]} layers
 * @property {Observer[]} observers
 * @property {{ name: string, current: string, next: string | null }[]} states
 * @property {{ name: string, unread: number, sent: number, newest: string | null }[]} events
 */

/**
 * @typedef {object} Memory
 * @property {number | null} process
 * @property {number} world
 * @property {number} inspector
 * @property {number} snapshots
 * @property {number} limit
 * @property {number} entities
 * @property {number} other
 * @property {number} hidden
 * @property {number} occupancy
 * @property {{ key: number, bytes: number, occupancy: number | null }[]} pools
 */

/**
 * @typedef {object} Definition
 * @property {number} key
 * @property {string} id
 * @property {boolean} is_tracked
 * @property {{ name: string, type: string, default: string }[]} fields
 */

/** @typedef {{ author: string, fields: { field: string, before?: string, after?: string }[] }} Change */

/**
 * It has `changes`, or else `unknown` says why not, unless the game is still searching.
 * @typedef {object} Writers
 * @property {Moment} moment
 * @property {Change[]} [changes]
 * @property {boolean} [is_partial] Whether a part of the value could not be compared.
 * @property {string} [unknown]
 * @property {boolean} [can_run_again]
 * @property {string[]} [possible]
 */

/** @typedef {{ action: string, warnings: { token: string, text: string, is_standing: boolean }[] }} Choice */
/** @typedef {{ label: string, choices: Choice[], is_outdated: boolean }} Query */
/** @typedef {{ made?: string | null, choices?: undefined }} Done */

/**
 * The answers that the page keeps fresh, by the place where each is shown.
 * @typedef {object} Answers
 * @property {Overview} overview
 * @property {Listing} entities
 * @property {Listing} picker
 * @property {LivingEntity | { alive: false }} entity
 * @property {Value[]} resources
 * @property {Definition[]} definitions
 * @property {Pipeline} pipeline
 * @property {Memory} memory
 * @property {{ figures?: [string, string, string][], has_more?: boolean, age?: number }} panel
 * @property {{ points: [frame: number, value: number | null][] }} plot
 * @property {Writers} writers
 * @property {Query} query
 */

export {};
