<mujoco model="point maze">
  <option timestep="0.01" gravity="0 0 0"/>
  <visual><headlight ambient="0.5 0.5 0.5"/></visual>
  <default>
    <joint type="slide" damping="1"/>
    <geom condim="1" density="1000" rgba="0.3 0.3 0.35 1"/>
    <motor ctrlrange="-1 1"/>
  </default>
  <worldbody>
    <camera name="above" pos="0.25 0.25 1"/>
    <geom name="floor" type="plane" pos="0.25 0.25 -0.04" size="2 2 1" contype="0" conaffinity="0" rgba="0.9 0.9 0.9 1"/>
    <site name="goal" pos="0.3 0.5 -0.02" size="0.03" rgba="0.1 0.6 0.3 1"/>
    <body name="ball">
      <joint name="x" axis="1 0 0"/>
      <joint name="y" axis="0 1 0"/>
      <geom name="ball" size="0.03" rgba="0.8 0.3 0.3 1"/>
    </body>
  </worldbody>
  <actuator>
    <motor joint="x"/>
    <motor joint="y"/>
  </actuator>
</mujoco>
