"""A workload from verl's config, or from a script that overrides it. The defaults are ppo_trainer.yaml's."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from tfcost.base import files
from tfcost.config.yaml_text import parse_yaml
from tfcost.init.frameworks.overrides import parse_overrides
from tfcost.init.frameworks.settings import MAX_MIB, TrainerSettings
from tfcost.init.workload import Drafted, add_model

_POLICY = "actor_rollout_ref."
_PROMPTS, _LENGTH, _GPUS_A_NODE, _EPOCHS = Decimal(1024), Decimal(512), Decimal(8), Decimal(30)
# Not param_offload and optimizer_offload: they park the state between phases, and bring it back to train.
_OFFLOADS = ("fsdp_config.offload_policy", "optim.override_optimizer_config.optimizer_cpu_offload")


def read_verl(path: Path, gpus: int | None) -> Drafted:
    text = files.read_text(path, limit_mib=MAX_MIB)
    parse = parse_overrides if f"{_POLICY}model.path=" in text else parse_yaml
    given, draft = TrainerSettings(parse(text, str(path))), Drafted()
    add_model(draft, given.model(f"{_POLICY}model.path", "a verl config or script"))
    has_critic = given.is_on("critic.enable", default=given.word("algorithm.adv_estimator") in ("", "gae"))
    rank = given.number(f"{_POLICY}model.lora_rank", f"{_POLICY}model.lora.rank")
    draft.keys |= {
        "objective": "ppo" if has_critic else "grpo",
        "method": "lora" if rank else "full",
        **({"lora_rank": rank} if rank else {}),
        "gpus": gpus or _gpus(given, "trainer"),
        "prompts_per_step": given.number("data.train_batch_size") or _PROMPTS,
        "samples_per_prompt": given.number(f"{_POLICY}rollout.n") or 1,
        "max_response_tokens": given.number("data.max_response_length") or _LENGTH,
        "reference": given.is_on(f"{_POLICY}actor.use_kl_loss") or given.is_on("algorithm.use_kl_in_reward"),
    }
    epochs = given.number("trainer.total_epochs") or _EPOCHS
    draft.add_steps(given.number("trainer.total_training_steps"), epochs, "prompts")
    draft.epochs_at_most = epochs
    draft.add_lengths(given.number("data.max_prompt_length") or _LENGTH)
    if has_critic and given.get("critic.model.path") != draft.keys["model"]:
        draft.add_other_model("critic", given.get("critic.model.path"))
    if given.is_on("reward_model.enable"):
        draft.add_other_model("reward_model", given.get("reward_model.model.path") or "")
    _add_rollout(draft, given)
    if any(given.is_on(f"{_POLICY}actor.{key}") for key in _OFFLOADS):
        draft.keys["offload"] = True
    if left_out := list(_not_modelled(given)):
        draft.remarks["objective"] = f"the estimate leaves out {', '.join(left_out)}: measure `step_time`"
    if every := given.number("trainer.save_freq"):
        keep = given.number("trainer.max_actor_ckpt_to_keep")
        draft.keys["checkpoints"] = {"every_steps": every, **({"keep": keep} if keep else {})}
    return draft


def _add_rollout(draft: Drafted, given: TrainerSettings) -> None:
    if not given.is_on(f"{_POLICY}hybrid_engine", default=True):
        draft.keys["rollout"] = {"placement": "async", "gpus": _gpus(given, "rollout")}
    if given.is_on("algorithm.filter_groups.enable"):
        trained = draft.keys["prompts_per_step"]
        draft.keys["oversampling"] = max(
            round((given.number("data.gen_batch_size") or trained) / trained, 2), 1
        )
        draft.remarks["oversampling"] = (
            "the least: a step generates again until enough groups pass the filter"
        )


def _not_modelled(given: TrainerSettings) -> Iterator[str]:
    if (given.number(f"{_POLICY}actor.ppo_epochs") or 1) > 1:
        yield "the further updates of ppo_epochs"
    if given.is_on(f"{_POLICY}rollout.multi_turn.enable"):
        yield "the turns and tools of multi_turn"
    if given.is_on("reward_model.enable") and given.is_on("reward_model.enable_resource_pool"):
        yield "the reward model's own GPUs"


def _gpus(given: TrainerSettings, section: str) -> Decimal:
    return (given.number(f"{section}.nnodes") or 1) * (
        given.number(f"{section}.n_gpus_per_node") or _GPUS_A_NODE
    )
