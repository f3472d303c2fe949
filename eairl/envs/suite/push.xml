<mujoco model="push">
  <option timestep="0.015" gravity="0 0 0" integrator="implicitfast"/>
  <default>
    <geom condim="1"/>
    <joint type="slide"/>
    <motor gear="3" ctrlrange="-1 1"/>
  </default>
  <visual><headlight ambient="0.5 0.5 0.5"/></visual>
  <statistic extent="1"/>
  <worldbody>
    <camera name="above" pos="0 0 1.3"/>
    <geom type="plane" pos="0 0 -0.07" size="9 9 1" contype="0" conaffinity="0" rgba="0.9 0.9 0.9 1"/>
    <body name="hand">
      <joint name="hand_x" axis="1 0 0" damping="4"/>
      <joint name="hand_y" axis="0 1 0" damping="4"/>
      <geom size="0.04" mass="0.3" rgba="0.35 0.35 0.4 1"/>
    </body>
    <body name="puck">
      <joint name="puck_x" axis="1 0 0" damping="2"/>
      <joint name="puck_y" axis="0 1 0" damping="2"/>
      <geom size="0.06" mass="0.1" rgba="0.8 0.3 0.3 1"/>
    </body>
  </worldbody>
  <actuator>
    <motor joint="hand_x"/>
    <motor joint="hand_y"/>
  </actuator>
</mujoco>
