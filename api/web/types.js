/* What the API answers with, and what a page is. Only the type checker reads this. */

/**
 * Those who may not read a job get none of the optional properties, and a list has no `spec`.
 * @typedef {object} Job
 * @property {number} id
 * @property {string} type
 * @property {string} name
 * @property {string} owner
 * @property {boolean} shared
 * @property {number} priority
 * @property {string} state
 * @property {"cancel" | "pause" | null} requested
 * @property {number} progress
 * @property {number | null} eta_seconds
 * @property {number} run_seconds
 * @property {number | null} queue_position
 * @property {string | null} waiting_for
 * @property {string | null} device
 * @property {number | null} slurm_job
 * @property {string} submitted
 * @property {string | null} started
 * @property {string | null} finished
 * @property {string[]} [tags]
 * @property {number | null} [time_limit]
 * @property {boolean} [keep]
 * @property {number} [stored_bytes]
 * @property {string[]} [warnings]
 * @property {string | null} [error]
 * @property {Record<string, unknown> | null} [summary]
 * @property {Record<string, unknown>} [spec]
 */

/**
 * @typedef {object} Device
 * @property {string} name
 * @property {string | null} model
 * @property {"starting" | "ready" | "down"} state
 * @property {string | null} problem
 * @property {number} slots
 * @property {number[]} running
 * @property {number} memory_bytes
 * @property {number} memory_used_bytes
 */

/**
 * @typedef {object} Status
 * @property {string} version
 * @property {{upload_bytes: number}} limits
 * @property {number} disk_free_bytes
 * @property {boolean} draining
 * @property {Record<string, number>} queue
 * @property {Device[]} devices
 */

/**
 * @typedef {object} User
 * @property {string} name
 * @property {"admin" | "user"} role
 * @property {{gpu: number, cpu: number, slurm: number}} recent_seconds
 * @property {{gpu: number, cpu: number, slurm: number}} total_seconds
 * @property {number} stored_bytes
 * @property {Record<string, number>} jobs
 * @property {boolean} [removed]
 * @property {"cookie" | "token" | null} [signed_in]
 */

/**
 * @typedef {object} Example
 * @property {string} type
 * @property {string} name
 * @property {string} title
 * @property {string} source_url the file as it is, with its comments
 * @property {{name: string, url: string}[]} files
 */

/**
 * @typedef {object} Page
 * @property {HTMLElement} element
 * @property {(status: Status, signal: AbortSignal) => Promise<void>} refresh fetches what it shows, and draws it
 * @property {(event: string, id: number) => boolean} concerns whether an event of the stream calls for a refresh
 * @property {() => void} [destroy]
 */

export {};
