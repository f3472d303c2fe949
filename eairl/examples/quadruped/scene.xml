<mujoco model="quadruped on a floor">
  <include file="robot.xml"/>
  <option timestep="0.01" integrator="implicitfast"/>
  <visual><headlight ambient="0.45 0.45 0.45"/></visual>

  <asset>
    <texture type="skybox" builtin="gradient" rgb1="0.7 0.8 0.9" rgb2="1 1 1" width="16" height="16"/>
    <texture name="tiles" type="2d" builtin="checker" rgb1="0.6 0.65 0.7" rgb2="0.5 0.55 0.6" width="64" height="64"/>
    <material name="tiles" texture="tiles" texuniform="true" texrepeat="4 4"/>
  </asset>

  <worldbody>
    <light pos="0 0 2" directional="true" castshadow="false"/>
    <geom name="floor" type="plane" size="0 0 0.05" material="tiles" friction="0.8"/>
  </worldbody>
</mujoco>
