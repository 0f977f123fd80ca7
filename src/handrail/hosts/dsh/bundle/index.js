// Each of Handrail's rows mounts this module. A row only carries settings: there is one guard for all of them,
// which stays while any row does, so that changing a row's config never leaves DSH unguarded.
import { guardCalls } from './calls.js'
import { Sidecar } from './sidecar.js'
import { offerCommand, offerTools } from './tools.js'
import { followTurns } from './turns.js'

export const name = 'handrail'
export const inject = ['tools', 'systemPrompt']

// Two copies of the bundle can be loaded: the installer's, and one that `dsh plugin add` linked.
const SHARED = Symbol.for('handrail.rows')
// DSH keeps these from the commands that it runs, so there `$KEYS/*` is `/*`. OLDPWD is stale after a shell's first `cd`.
const WITHHELD = /KEY|PASSWORD|SECRET|TOKEN|^DSH_(?!HOME$)|^OLDPWD$/i

export async function apply(ctx, config) {
  const shared = (globalThis[SHARED] ??= { rows: new Map(), guard: undefined })
  const id = ctx.fiber.entry?.options.id
  shared.rows.set(id, config ?? null)
  ctx.effect(() => async () => {
    shared.rows.delete(id)
    if (shared.rows.size > 0) return
    const { guard } = shared
    shared.guard = undefined
    await guard?.dispose()
  })
  await (shared.guard ??= ctx.root.plugin({ name, inject, apply: (scope) => guard(scope, shared.rows) }))
}

async function guard(ctx, rows) {
  const sidecar = new Sidecar(ctx, () => surroundings(ctx, rows))
  ctx.effect(() => () => sidecar.close())
  guardCalls(ctx, sidecar)
  followTurns(ctx, sidecar)
  offerCommand(ctx, sidecar)
  await offerTools(ctx, sidecar)
}

// Where DSH is running, and what has become of each row.
function surroundings(ctx, mounted) {
  const rows = {}
  for (const entry of ctx.get('loader')?.entries() ?? []) {
    const { id } = entry.options
    if (id !== 'dsh-safety' && id !== 'change-budget') continue
    if (mounted.has(id)) rows[id] = { state: 'mounted', config: mounted.get(id) }
    else if (entry.options.name === 'dsh-handrail') rows[id] = { state: entry.disabled ? 'disabled' : 'failed' }
  }
  const profile = ctx.get('profileContext')
  const located = profile && { DSH_HOME: profile.home, DSH_PROFILE: profile.name, DSH_PROFILE_DIR: profile.dir }
  const inherited = Object.entries(process.env).filter(([name]) => !WITHHELD.test(name))
  return { pid: process.pid, env: { ...Object.fromEntries(inherited), ...located }, rows, overlays: profile?.overlays }
}
