<mujoco model="point">
  <option timestep="0.025" gravity="0 0 0" integrator="implicitfast"/>
  <worldbody>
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
