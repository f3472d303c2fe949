<mujoco model="arm">
  <compiler angle="radian"/>
  <option timestep="0.01" integrator="implicitfast"/>
  <default>
    <joint damping="1" armature="0.05"/>
    <position kp="60" kv="8" inheritrange="1"/>
    <geom type="capsule" size="0.025" contype="0" conaffinity="0" rgba="0.35 0.35 0.4 1"/>
  </default>
  <visual><headlight ambient="0.5 0.5 0.5"/></visual>
  <statistic extent="0.8"/>
  <worldbody>
    <camera name="beside" pos="0.25 -0.9 0.7" xyaxes="1 0 0 0 0.4 0.92"/>
    <geom type="plane" pos="0 0 0" size="9 9 1" contype="0" conaffinity="0" rgba="0.9 0.9 0.9 1"/>
    <body name="base" pos="0 0 0.3" gravcomp="1">
      <joint name="pan" axis="0 0 1" range="-1.5 1.5"/>
      <geom type="cylinder" size="0.04 0.03"/>
      <body name="upper" gravcomp="1">
        <joint name="lift" axis="0 1 0" range="-1.8 0.6"/>
        <geom fromto="0 0 0 0.3 0 0"/>
        <body name="fore" pos="0.3 0 0" gravcomp="1">
          <joint name="elbow" axis="0 1 0" range="0.1 2.7"/>
          <geom fromto="0 0 0 0.3 0 0"/>
          <site name="hand" pos="0.3 0 0"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position name="pan" joint="pan"/>
    <position name="lift" joint="lift"/>
    <position name="elbow" joint="elbow"/>
  </actuator>
</mujoco>
