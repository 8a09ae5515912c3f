<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Full-duplex links to a switch that never blocks; a message crosses two of them. -->
  <cluster id="cluster" prefix="node-" suffix="" radical="0-4095" speed="1Gf"
           bw="100Gbps" lat="1us" sharing_policy="SPLITDUPLEX"/>
</platform>
