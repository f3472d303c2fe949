<mujoco model="point">
  <option timestep="0.025" gravity="0 0 0" integrator="implicitfast"/>
  <visual><headlight ambient="0.5 0.5 0.5"/></visual>
  <statistic extent="2"/>
  <worldbody>
    <camera name="above" pos="0 0 3.2"/>
    <geom type="plane" pos="0 0 -0.06" size="9 9 1" contype="0" conaffinity="0" rgba="0.9 0.9 0.9 1"/>
    <body name="point">
      <joint name="x" type="slide" axis="1 0 0" damping="2"/>
      <joint name="y" type="slide" axis="0 1 0" damping="2"/>
      <geom size="0.05" mass="0.5" rgba="0.8 0.3 0.3 1"/>
    </body>
  </worldbody>
  <actuator>
    <motor joint="x" gear="3" ctrlrange="-1 1"/>
    <motor joint="y" gear="3" ctrlrange="-1 1"/>
  </actuator>
</mujoco>
