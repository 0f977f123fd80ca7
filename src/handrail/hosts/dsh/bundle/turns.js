// Telling the sidecar where turns begin and end, and passing on what it has to say then.
import { randomUUID } from 'node:crypto'
import { callerOf } from './agents.js'
import { showNotice } from './tools.js'

export function followTurns(ctx, sidecar) {
  const unended = new WeakMap() // session -> agent

  // Not awaited: the first point is taken while the person types.
  ctx.on('agent/created', ({ agent }) => void sidecar.tell('begin_conversation', { caller: callerOf(ctx, agent) }))

  ctx.on('agent/pre-step', async ({ agent, messages, step }, next) => {
    const caller = callerOf(ctx, agent)
    // A sub-agent's task is marked as a user's message too, but the model wrote it.
    const human = caller.session === caller.root ? messages.findLast(({ source }) => source.kind === 'user') : undefined
    unended.set(agent.session, agent)
    if (!human && step !== 1) return next()
    const prompt = human?.content.find(({ type }) => type === 'text')?.text ?? ''
    const note = await sidecar.tell('begin_turn', { caller, prompt, human: human !== undefined })
    const decision = await next()
    return note && decision.kind === 'enter' ? { ...decision, messages: [noteFor(note), ...decision.messages] } : decision
  })

  async function endTurn(session) {
    const agent = unended.get(session)
    if (!unended.delete(session)) return
    const notice = await sidecar.tell('end_turn', { caller: callerOf(ctx, agent) })
    if (notice) await showNotice(ctx, agent, notice)
  }

  // DSH waits for the first, so that all is recorded when the person is back. Only the second follows an interruption.
  ctx.on('agent/turn-stopping', ({ agent }) => endTurn(agent.session))
  ctx.on('session/event', (session, { type }) => void (type === 'turn/end' && endTurn(session)))

  const started = () => void sidecar.tell('started', {})
  // DSH 0.1 does not say when it is ready, but makes no agent before that.
  ctx.effect(() => ctx.get('appReady')?.onReady(started) ?? ctx.once('agent/created', started))
}

function noteFor(text) {
  return { id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source: { kind: 'handrail' } }
}
