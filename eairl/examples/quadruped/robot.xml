<mujoco model="quadruped">
  <compiler angle="radian" meshdir="assets"/>

  <default>
    <default class="robot">
      <!-- Its parts touch the floor, and not each other. -->
      <geom contype="0" conaffinity="1" friction="0.8"/>
      <joint axis="0 1 0" damping="0.02" armature="0.004"/>
      <position kp="10" kv="0.25" forcerange="-2.5 2.5" inheritrange="1"/>
      <default class="hip"><joint range="-0.6 2"/></default>
      <default class="knee"><joint range="-2.5 -0.4"/></default>
      <default class="cover"><geom type="mesh" mesh="thigh" conaffinity="0" rgba="0.85 0.85 0.88 1"/></default>
      <default class="shin">
        <geom type="capsule" fromto="0 0 0 0 0 -0.11" size="0.01" mass="0.04" rgba="0.2 0.2 0.22 1"/>
      </default>
    </default>
  </default>

  <asset>
    <mesh file="trunk.obj"/>
    <mesh file="thigh.obj"/>
  </asset>

  <worldbody>
    <body name="trunk" pos="0 0 0.23" childclass="robot">
      <freejoint name="trunk"/>
      <inertial pos="0 0 0" mass="1.6" diaginertia="0.003 0.012 0.014"/>
      <geom name="trunk" type="mesh" mesh="trunk" rgba="0.9 0.5 0.15 1"/>
      <camera name="beside" mode="trackcom" pos="0.3 -0.7 0.2" xyaxes="0.92 0.39 0 -0.12 0.28 0.95"/>
      <body name="FL_thigh" pos="0.12 0.075 0">
        <inertial pos="0 0 -0.04" mass="0.12" diaginertia="1.5e-4 1.6e-4 2e-5"/>
        <joint name="FL_hip" class="hip"/>
        <geom class="cover"/>
        <body name="FL_shin" pos="0 0 -0.11">
          <joint name="FL_knee" class="knee"/>
          <geom name="FL_foot" class="shin"/>
        </body>
      </body>
      <body name="FR_thigh" pos="0.12 -0.075 0">
        <inertial pos="0 0 -0.04" mass="0.12" diaginertia="1.5e-4 1.6e-4 2e-5"/>
        <joint name="FR_hip" class="hip"/>
        <geom class="cover"/>
        <body name="FR_shin" pos="0 0 -0.11">
          <joint name="FR_knee" class="knee"/>
          <geom name="FR_foot" class="shin"/>
        </body>
      </body>
      <body name="RL_thigh" pos="-0.12 0.075 0">
        <inertial pos="0 0 -0.04" mass="0.12" diaginertia="1.5e-4 1.6e-4 2e-5"/>
        <joint name="RL_hip" class="hip"/>
        <geom class="cover"/>
        <body name="RL_shin" pos="0 0 -0.11">
          <joint name="RL_knee" class="knee"/>
          <geom name="RL_foot" class="shin"/>
        </body>
      </body>
      <body name="RR_thigh" pos="-0.12 -0.075 0">
        <inertial pos="0 0 -0.04" mass="0.12" diaginertia="1.5e-4 1.6e-4 2e-5"/>
        <joint name="RR_hip" class="hip"/>
        <geom class="cover"/>
        <body name="RR_shin" pos="0 0 -0.11">
          <joint name="RR_knee" class="knee"/>
          <geom name="RR_foot" class="shin"/>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position class="robot" name="FL_hip" joint="FL_hip"/>
    <position class="robot" name="FL_knee" joint="FL_knee"/>
    <position class="robot" name="FR_hip" joint="FR_hip"/>
    <position class="robot" name="FR_knee" joint="FR_knee"/>
    <position class="robot" name="RL_hip" joint="RL_hip"/>
    <position class="robot" name="RL_knee" joint="RL_knee"/>
    <position class="robot" name="RR_hip" joint="RR_hip"/>
    <position class="robot" name="RR_knee" joint="RR_knee"/>
  </actuator>

  <keyframe>
    <key name="home" qpos="0 0 0.178 1 0 0 0  0.7 -1.4  0.7 -1.4  0.7 -1.4  0.7 -1.4"
         ctrl="0.7 -1.4  0.7 -1.4  0.7 -1.4  0.7 -1.4"/>
  </keyframe>
</mujoco>
