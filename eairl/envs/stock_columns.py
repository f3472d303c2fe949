"""What the columns of Gymnasium's own environments hold, for those that have no batched task."""

_CAR = "position velocity"
_CART = "cart_pos cart_vel pole_pos pole_vel", "push_left push_right"
_LANDER = "x y vx vy angle spin left_contact right_contact"
_PUSHER_JOINTS = [
    "shoulder_pan",
    "shoulder_lift",
    "upper_arm_roll",
    "elbow_flex",
    "forearm_roll",
    "wrist_flex",
    "wrist_roll",
]


def _each(parts: list[str], *suffixes: str) -> str:
    return " ".join(f"{part}_{suffix}" for suffix in suffixes for part in parts)


# Observations, then actions: one list for each action space that keyword arguments can choose.
STOCK_COLUMNS: dict[str, tuple[str, ...]] = {
    "Acrobot-v1": (
        "shoulder_cos shoulder_sin elbow_cos elbow_sin shoulder_vel elbow_vel",
        "torque_negative torque_none torque_positive",
    ),
    "CartPole-v0": _CART,
    "CartPole-v1": _CART,
    "InvertedDoublePendulum-v5": (
        "cart_pos pole_sin pole2_sin pole_cos pole2_cos cart_vel pole_vel pole2_vel cart_limit_force",
        "cart_motor",
    ),
    "InvertedPendulum-v5": ("cart_pos pole_pos cart_vel pole_vel", "cart_motor"),
    "LunarLander-v3": (_LANDER, "idle left_engine main_engine right_engine", "main_engine side_engines"),
    "LunarLanderContinuous-v3": (_LANDER, "main_engine side_engines"),
    "MountainCar-v0": (_CAR, "push_left coast push_right"),
    "MountainCarContinuous-v0": (_CAR, "force"),
    "eairl/ReversedCar-v0": (_CAR, "force"),
    "Pusher-v5": (
        _each(_PUSHER_JOINTS, "pos", "vel") + " hand_x hand_y hand_z object_x object_y object_z goal_x goal_y goal_z",
        _each(_PUSHER_JOINTS, "motor"),
    ),
    "Reacher-v5": (
        "joint0_cos joint1_cos joint0_sin joint1_sin goal_x goal_y joint0_vel joint1_vel offset_x offset_y",
        "joint0_motor joint1_motor",
    ),
}
