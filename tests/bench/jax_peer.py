"""The dense network's step in JAX, in bf16, with a hundred steps in one compiled loop."""

import itertools

import jax
import jax.numpy as jnp
from workloads import HIDDEN_DROPOUT, INPUT_DROPOUT, MOMENTUM, RATE, SENTENCE_FRAMES, Dense, Steps, corpus_frames

STEPS_PER_CALL = 100
Layers = list[tuple[jax.Array, jax.Array]]
State = tuple[Layers, Layers]


def dense_steps(net: Dense, batch: int) -> Steps:
    frames = corpus_frames("cuda")
    seed = jax.random.key(0, impl="rbg")
    corpus = [
        jax.random.normal(jax.random.fold_in(seed, index), (rows, net.bins))
        for index, rows in enumerate((frames, frames, frames // SENTENCE_FRAMES))
    ]
    activation = jax.nn.sigmoid if net.activation == "sigmoid" else jax.nn.relu

    def loss_of(layers: Layers, corpus: list[jax.Array], key: jax.Array) -> jax.Array:
        noisy, clean, noise = corpus
        keys = jax.random.split(key, len(net.sizes))
        first = jax.random.randint(keys[-1], (batch,), 0, frames - net.context)
        window = noisy[first[:, None] + jnp.arange(net.context)].reshape(batch, -1)
        x = jnp.concatenate([window, noise[first // SENTENCE_FRAMES]], 1).astype(jnp.bfloat16)
        for index, (weights, bias) in enumerate(layers):
            kept = 1 - (HIDDEN_DROPOUT if index else INPUT_DROPOUT)
            x = jnp.where(jax.random.bernoulli(keys[index], kept, x.shape), x / kept, 0)
            x = x @ weights.astype(jnp.bfloat16) + bias.astype(jnp.bfloat16)
            x = activation(x) if index < len(layers) - 1 else x
        return jnp.square(x.astype(jnp.float32) - clean[first + net.context // 2]).mean()

    def many_steps(state: State, corpus: list[jax.Array]) -> State:
        def step(index: int, state: State) -> State:
            layers, velocity = state
            gradient = jax.grad(loss_of)(layers, corpus, jax.random.fold_in(seed, index))
            velocity = jax.tree.map(lambda v, g: MOMENTUM * v - RATE * g, velocity, gradient)
            return jax.tree.map(jnp.add, layers, velocity), velocity

        return jax.lax.fori_loop(0, STEPS_PER_CALL, step, state)

    compiled = jax.jit(many_steps, donate_argnums=0)
    layers = [(jax.random.normal(seed, (i, o)) / i**0.5, jnp.zeros(o)) for i, o in itertools.pairwise(net.sizes)]
    state = (layers, jax.tree.map(jnp.zeros_like, layers))

    def run(count: int) -> None:
        nonlocal state
        for _ in range(count // STEPS_PER_CALL):
            state = compiled(state, corpus)
        jax.block_until_ready(state)

    return run
